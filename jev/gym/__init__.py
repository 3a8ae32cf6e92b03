"""DecisionGym: seeded tasks with an answer key, and scripted stand-ins for the large models."""
