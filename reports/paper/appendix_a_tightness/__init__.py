"""Appendix A: the proofs of Theorem 4 and Lemma 5."""
