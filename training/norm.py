"""The induced norm as a differentiable function of a tensor."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

import numerics
from theory.architecture import KernelSize, Padding, Pool, Steps, whole_number
from theory.errors import InvalidInput

# A gradient is less accurate than its value, and finite differences of the value divide its error by their step.
FLOAT64_TOL = 1e-11

_ROUNDING_UNITS = 8  # of its dtype: what computing a predictor from a network's layers may lose

Solve: TypeAlias = Callable[[Tensor], numerics.InducedNorm]


def induced_norm(
    w: Tensor,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    output_axis: int | None = None,
    batch_axes: int = 0,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    pool: Pool = None,
    tol: float | None = None,
) -> Tensor:
    """Return `numerics.induced_norm` of w as a tensor on w's device, which has a gradient.

    The first `batch_axes` axes of w list separate predictors, and are the result's shape. `channel_axis` and
    `output_axis` are axes of w. Where the norm is not smooth the gradient is a subgradient, and there is no second
    derivative. The solver runs on the CPU in float64. Without `tol`, it aims for 1e-11 on float64 input, and accepts
    1e-6. With a `pool`, w must be realisable to the rounding of its own dtype, and the gradient is realisable too.

    The result has w's dtype, except that float16 and narrower types, whose range a norm soon leaves, give float32. A
    norm past the range of the result's dtype raises `InvalidInput`. Under `torch.compile` the call is a graph break.

    >>> w = torch.tensor([3.0, 4.0, 0.0, 0.0], requires_grad=True)
    >>> induced_norm(w, 1).backward()
    >>> w.grad
    tensor([2.4000, 3.2000, 0.0000, 0.0000])
    """
    if not isinstance(w, Tensor):
        raise InvalidInput(f"w must be a torch.Tensor, not a {type(w).__name__}; numerics.induced_norm takes arrays")
    if w.layout != torch.strided:
        raise InvalidInput("w is sparse, so make it dense with .to_dense()")
    batch = whole_number("batch_axes", batch_axes, least=0)
    if batch >= max(w.ndim, 1):
        raise InvalidInput(f"w has shape {tuple(w.shape)}; it needs a spatial axis after batch_axes={batch}")
    options: dict[str, Any] = {
        "channel_axis": _after_batch("channel_axis", channel_axis, w, batch),
        "output_axis": _after_batch("output_axis", output_axis, w, batch),
        "padding": padding,
        "stride": stride,
        "dilation": dilation,
        "pool": pool,
    }

    def solve(one: Tensor) -> numerics.InducedNorm:
        aims_high = one.dtype == torch.float64
        if pool is not None and not aims_high:
            one = _without_rounding(one, torch.from_numpy(numerics.prox(one, kernel_size, 0, **options)))
        if tol is not None:
            return numerics.induced_norm(one, kernel_size, tol=tol, **options)
        if aims_high:
            with contextlib.suppress(numerics.NotConverged):
                return numerics.induced_norm(one, kernel_size, tol=FLOAT64_TOL, **options)
        return numerics.induced_norm(one, kernel_size, **options)

    # torch.compile must not trace the solver. Saying so loads the compiler, which takes a second, so it is said only
    # to a compiler that is already loaded.
    norms = _norms
    if "torch._dynamo" in sys.modules:
        norms = torch.compiler.disable(_norms)  # type: ignore[no-untyped-call]
    values: Tensor = norms(w, batch, solve)
    return values


def _after_batch(name: str, given: int | None, w: Tensor, batch: int) -> int | None:
    """Return an axis of w as an axis of one predictor."""
    if given is None:
        return None
    axis = whole_number(name, given, least=None)
    if not (-w.ndim <= axis < w.ndim and axis % w.ndim >= batch):
        raise InvalidInput(f"{name}={axis} must be an axis of w, {tuple(w.shape)}, after batch_axes={batch}")
    return axis % w.ndim - batch


def _without_rounding(w: Tensor, nearest: Tensor) -> Tensor:
    """Return the `nearest` realisable predictor if w is that, rounded to its dtype, and otherwise w."""
    allowed = _ROUNDING_UNITS * torch.finfo(w.dtype).eps if w.is_floating_point() else 0.0
    return nearest if (w.double() - nearest).norm() <= allowed * nearest.norm() else w


def _norms(w: Tensor, batch: int, solve: Solve) -> Any:
    return _Norms.apply(w, batch, solve)[0]  # type: ignore[no-untyped-call]


def _result_dtype(w: Tensor) -> torch.dtype:
    dtype = w.dtype if w.is_floating_point() else torch.get_default_dtype()
    return dtype if dtype in (torch.bfloat16, torch.float64) else torch.float32


class _Norms(torch.autograd.Function):
    """The norms of a batch, with the gradients that the solver finds beside them."""

    @staticmethod
    def forward(w: Tensor, batch: int, solve: Solve) -> tuple[Tensor, Tensor]:
        predictors = w.detach().cpu().reshape(w.shape[:batch].numel(), *w.shape[batch:])
        norms = [solve(predictor) for predictor in predictors]
        dtype = _result_dtype(w)
        largest = max((norm.value for norm in norms), default=0.0)
        if largest > torch.finfo(dtype).max:
            raise InvalidInput(f"the norm of w, {largest:.3g}, is past the range of {dtype}; pass w.double()")
        values = torch.tensor([norm.value for norm in norms], dtype=dtype, device=w.device)
        gradients = torch.tensor(np.array([norm.gradient for norm in norms]), dtype=dtype, device=w.device)
        return values.view(w.shape[:batch]).clone(), gradients.reshape(w.shape)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: tuple[Tensor, Tensor]) -> None:
        ctx.save_for_backward(output[1])
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, weights: Tensor | None, second_order: Tensor | None) -> tuple[Tensor | None, None, None]:
        if second_order is not None:
            raise NotImplementedError("training.induced_norm has no second derivative")
        if weights is None:
            return None, None, None
        (gradients,) = ctx.saved_tensors
        return gradients * weights.reshape(weights.shape + (1,) * (gradients.ndim - weights.ndim)), None, None

    @staticmethod
    def vmap(info: Any, in_dims: Any, w: Tensor, batch: int, solve: Solve) -> Any:
        return _Norms.apply(w.movedim(in_dims[0], 0), batch + 1, solve), (0, 0)  # type: ignore[no-untyped-call]
