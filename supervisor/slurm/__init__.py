"""Wardens in Slurm allocations."""
