"""Appendix D: the proofs for several input channels."""
