"""A study: coding, review, agreement, person scores and the report."""
