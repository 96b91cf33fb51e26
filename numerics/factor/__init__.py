"""Spectral factors in floating point."""
