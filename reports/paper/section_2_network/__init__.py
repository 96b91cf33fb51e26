"""Sections 1 and 2: the network, the predictor that it realises, and the induced regulariser."""
