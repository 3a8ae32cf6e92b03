"""An agent loop in which a decision model shares control with a large one."""
