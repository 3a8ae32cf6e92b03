"""Training any scorer: one resumable loop, and an objective for each stage."""
