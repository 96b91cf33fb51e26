"""Our own results. The paper does not assert these."""
