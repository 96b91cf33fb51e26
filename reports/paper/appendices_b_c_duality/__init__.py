"""Appendices B and C: the closed form for two taps, duality, and patterned predictors."""
