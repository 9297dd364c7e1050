"""Retention: policies, what they select, and the sweeps that remove it."""
