"""Minimising norm(w) + L(x w + b), for samples x and a loss L: what `max_margin` and `fit` share.

`numerics.solver` defines the notation, and `solver.losses` the losses. A call passes through these modules in turn.

1. `data` and `arguments` check the input, `task` rescales it to a size of about 1, and `posing` rescales the loss.
2. `solving` chooses a method, and tries another if that one stalls. Each method is a loop in `numerics.solver`, run on
   points that a module here defines:

   | method                                  | loop                                 | point                       |
   | --------------------------------------- | ------------------------------------ | --------------------------- |
   | interior point, on the Gram matrix G    | `interior_point.follow_central_path` | `central_path.LossIterate`  |
   | Burer-Monteiro, on a few kernels U      | `few_kernels.minimise`               | `reduced.ReducedLoss`       |

   Every point gives a lower and an upper bound (`point`), and a loop ends when the best two are close enough.
3. `evaluation` computes both bounds again on the caller's data, allowing for rounding.
4. `results` takes the answer back to the caller's units.

`working_set` wraps step 2 for a hard margin, and `interpolation` does so for the constraints f = y. Several outputs or
penalised biases take steps 2 and 3 in `newton_cg` instead.
"""
