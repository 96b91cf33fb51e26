"""Gradient descent on the paper's two-layer convolutional networks, with torch."""
