"""Decision models: small models that answer an agent's multiple-choice steps."""
