"""The least cost with a given number of channels, which is not a convex problem. `numerics.solver` has the notation.

`norm`, `loss` and, for several outputs or penalised biases, `shared` are the ways in. Each poses one of `programs`,
and brackets its value from both sides:

- The upper bound is the best network of a local search, `norm_search`, `loss_search` or `shared_search`.
- The lower bound is a `branch_and_bound` over cones of kernels, called cells. `root` gives the first cell, `cells`
  bounds each by its convex `relaxation`, `branching` says where to split it, and `budget` counts the work.

`algebra` answers without a search where it can.
"""
