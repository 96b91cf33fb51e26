"""A loss plus the induced norm, posed to the solvers: what `max_margin` and `fit` share."""
