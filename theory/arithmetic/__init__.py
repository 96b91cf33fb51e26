"""Exact numbers and balls, which know nothing of networks."""
