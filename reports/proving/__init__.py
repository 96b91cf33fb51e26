"""The Coq proofs: reading their sources, compiling them, auditing each theorem, and what that means for a claim."""
