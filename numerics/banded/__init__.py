"""The back end for any padding, stride and dilation, in the pixels. `backend.Banded` is its entry."""
