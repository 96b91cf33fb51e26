"""The stored formats, each with its version."""
