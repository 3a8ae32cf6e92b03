"""Resumable training for particular frameworks, on top of `jevctl.job`."""
