"""Lemma 5: the paper's root pairing, Newton's method, and the proof of the error bound."""
