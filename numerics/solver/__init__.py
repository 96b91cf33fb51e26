"""Convex optimisation that knows nothing of convolutions."""
