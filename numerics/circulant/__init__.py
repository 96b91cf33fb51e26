"""What makes circular padding fast: lags, frequencies and their Newton systems."""
