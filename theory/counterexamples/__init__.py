"""Proofs in exact arithmetic for the errata: each step is an identity or a root count that is checked when it runs."""
