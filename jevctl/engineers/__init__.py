"""The engineers that jevctl ships. They are ordinary jobs."""
