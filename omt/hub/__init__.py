"""Exports, cards and publishing."""
