"""What any padding, stride and dilation needs: S as a banded matrix in the pixels, and its Newton systems."""
