"""Fewer channels: compression, how many channels suffice, and conditions that rule out fewer."""
