"""Texts in, predictions out: opening a model, the Coder, and its engines."""
