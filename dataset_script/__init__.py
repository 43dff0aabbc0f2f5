"""The dataset builder, the starter corpus and its card."""
