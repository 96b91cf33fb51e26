"""Fewer channels: compression, the search for narrow networks, and rank conditions."""
