"""What engineers and reviews are told: the folder behind `JEVCTL_BRIEF`."""
