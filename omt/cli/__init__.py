"""The command line: parse, call, print. Heavy imports wait until the input is checked."""
