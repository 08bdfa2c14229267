"""Markov logic: rules, lazy grounding, residual belief propagation and weight learning."""
