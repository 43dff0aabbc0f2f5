"""Tables, survey layouts and labelled corpora."""
