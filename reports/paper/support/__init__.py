"""Exact and interval tools that the claims share. Floating point may propose a witness here, and decides nothing."""
