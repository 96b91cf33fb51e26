"""Gradient descent on many trials at once."""
