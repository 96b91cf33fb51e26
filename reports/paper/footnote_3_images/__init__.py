"""Footnote 3, which extends every result from 1-D signals to images."""
