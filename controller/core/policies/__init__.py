"""Policies: pure functions from a ring's state to the tasks that it wants."""
