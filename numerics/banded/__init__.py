"""The back end for any architecture, in the pixels. `backend.Banded` is its entry."""
