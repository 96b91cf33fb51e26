"""Appendix E: further experiments."""
