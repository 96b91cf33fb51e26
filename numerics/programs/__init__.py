"""The norm and its prox as programs for the solvers, and the choice between solvers."""
