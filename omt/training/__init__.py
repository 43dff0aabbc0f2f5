"""Fine-tuning: recipes, the Trainer set-up, calibration and the saved run."""
