"""`training.audit` against torch's own objective, a closed form, and the exact checker."""

import copy
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import theory
import training
from reports import Comparison, at_most, cached, claim, equal, fact

TOL = 1e-7
ROUNDING = 1e-12  # between two ways to compute one objective in float64

# The pool's length, the padding mode, and the decays of the kernels, the linear layer and their two biases.
_MODELS: list[dict[str, Any]] = [
    {"pool": 1, "mode": "zeros", "decays": (0.05, 0.05, 0.05, 0.05)},
    {"pool": 2, "mode": "circular", "decays": (0.01, 0.2, 0.1, 0.03)},
    {"pool": 1, "mode": "circular", "decays": (0.05, 0.02, 0.0, 0.1)},
]


def _layers(inputs: int, length: int, taps: int, outputs: int, pool: int, **options: Any) -> Any:
    """Return a model with two channels, and weights that do not come from torch's random stream."""
    import torch
    from torch import nn

    with torch.device("meta"):
        conv = nn.Conv1d(inputs, 2, taps, padding=taps // 2, **options)
        linear = nn.Linear(2 * (length // pool), outputs, bias=conv.bias is not None)
    model = nn.Sequential(conv, nn.AvgPool1d(pool), nn.Flatten(), linear).to_empty(device="cpu").double()
    rng = np.random.default_rng(0)
    for parameter in model.parameters():
        parameter.data = torch.from_numpy(rng.standard_normal(parameter.shape))
    return model


@cached
def _audited(pool: int, mode: str, decays: tuple[float, ...]) -> dict[str, Any]:
    import torch

    x, y = torch.from_numpy(np.random.default_rng(1).standard_normal((9, 2, 4))), torch.arange(9) % 3

    def objective(model: Any) -> float:
        parameters = [model[0].weight, model[3].weight, model[0].bias, model[3].bias]
        decay = sum(rate / 2 * each.square().sum() for rate, each in zip(decays, parameters, strict=True))
        return float((torch.nn.functional.cross_entropy(model(x), y) + decay).item())

    model = _layers(2, 4, 3, 3, pool, padding_mode=mode)
    before = copy.deepcopy(model)
    parameters = [model[0].weight, model[3].weight, model[0].bias, model[3].bias]
    groups = [{"params": [each], "weight_decay": rate} for each, rate in zip(parameters, decays, strict=True)]
    optimiser = object.__new__(torch.optim.SGD)  # its constructor takes seconds, to import torch's compiler
    optimiser.param_groups = groups
    result = training.audit(model, x, y, loss="cross_entropy", weight_decay=optimiser, tol=TOL, progress=False)
    proof = theory.check_certificate(result.certificate())
    return {
        "reported": result.objective,
        "by torch": objective(before),
        "afterwards": objective(model),
        "bracket": (result.lower, result.upper),
        "proved": (proof.lower, proof.upper),
        "optimal": objective(result.model),
    }


@claim(
    "self-audit",
    statement="An audit reports torch's own objective, and leaves the model as it was. Its certificate proves its "
    "bracket, and torch's objective for the model that it returns lies inside.",
    examples=_MODELS,
    mutants={"the returned model attains the lower end": {"end": 0}},
    needs=["torch"],
)
def audits(pool: int, mode: str, decays: tuple[float, ...], end: int = 1) -> Iterator[Comparison]:
    found = _audited(pool, mode, tuple(decays))
    lower, upper = found["bracket"]
    yield equal(found["reported"], found["by torch"], "the model's objective", tol=ROUNDING)
    yield fact(found["afterwards"] == found["by torch"], "the model is as it was")
    yield fact(found["proved"] == found["bracket"], "the certificate proves the bracket")
    yield at_most(upper, lower, "the bracket is tight", tol=TOL)
    yield at_most(lower, found["optimal"], "the returned model is not below the bracket", tol=ROUNDING)
    yield at_most(found["optimal"], found["bracket"][end], "the returned model attains it", tol=ROUNDING)


@cached
def _one_sample(x: list[float], y: float, decay: float) -> float:
    model = _layers(1, len(x), 1, 1, 1, bias=False)
    return training.audit(model, [[x]], [y], loss="squared", weight_decay=decay, tol=TOL, progress=False).lower


@claim(
    "self-audit-units",
    statement=r"With one tap, one sample $x$ and the squared loss, weight decay $d$ leaves a residual of "
    r"$r = d / (2 \|x\|)$, and so the least objective is $2 r |y| - r^2$.",
    examples=[{"x": [3.0, 0.0, 4.0], "y": 2.0, "decay": 0.5}, {"x": [1.0, -1.0, 1.0, 1.0], "y": -1.0, "decay": 0.1}],
    mutants={"torch does not halve the squares": {"factor": 1.0}},
    needs=["torch"],
)
def units(x: list[float], y: float, decay: float, factor: float = 0.5) -> Iterator[Comparison]:
    residual = factor * decay / math.hypot(*x)
    yield equal(_one_sample(x, y, decay), 2 * residual * abs(y) - residual**2, "the optimum", tol=2 * TOL)
