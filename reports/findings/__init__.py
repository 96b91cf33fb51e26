"""The findings: what the checks say about the paper as a whole."""
