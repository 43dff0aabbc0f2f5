"""The `evaluate` module. Its two files stand alone: they are copied to the Hub."""
