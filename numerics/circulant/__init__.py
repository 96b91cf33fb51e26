"""The back end for the paper's convolution, which the DFT diagonalises. `backend.Circulant` is its entry."""
