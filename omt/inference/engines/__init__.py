"""Each engine turns texts into logits, and does nothing else."""
