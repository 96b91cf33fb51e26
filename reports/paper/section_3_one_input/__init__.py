"""Section 3: one input channel. The SDP, its tightness, and bounds on the regulariser."""
