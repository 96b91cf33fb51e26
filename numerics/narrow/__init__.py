"""The least cost with a given number of channels."""
