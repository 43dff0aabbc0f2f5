"""Scores, intervals, significance and agreement."""
