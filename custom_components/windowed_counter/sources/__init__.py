"""Where candidates come from, and the conditions that they must pass."""
