"""The weight decay on each of a model's parameters, from a number or from its optimiser."""

import math
import numbers
from typing import Any

from torch import Tensor, optim

from theory.certificates.problem import WeightDecay
from theory.errors import InvalidInput
from training.models.layers import Layers

# These add decay * p to the gradient of p, and so minimise the loss plus decay |p|^2 / 2.
_COUPLED = (
    optim.SGD,
    optim.Adam,
    optim.Adamax,
    optim.NAdam,
    optim.RAdam,
    optim.Adagrad,
    optim.Adadelta,
    optim.RMSprop,
    optim.ASGD,
)


def read_decay(layers: Layers, weight_decay: float | optim.Optimizer) -> WeightDecay:
    """Return the decays of the user's own layers, or say why they do not make an objective with a minimum."""
    model, conv, linear = layers
    parameters = [conv.weight, linear.weight, conv.bias, linear.bias]
    names: dict[Tensor, str] = {parameter: name for name, parameter in model.named_parameters()}
    for parameter, name in names.items():
        if not any(parameter is each for each in parameters):
            raise InvalidInput(
                f"the model has the parameter {name}, which is not the weight or bias of one of its two layers. Weight "
                "decay on a pruned, normalised or parametrised layer is another objective"
            )
    if any(each is not None and each not in names for each in parameters):
        raise InvalidInput("a weight or bias of the model is not a parameter, so it has no decay")

    if isinstance(weight_decay, optim.Optimizer):
        is_training = any(each.requires_grad for each in names)
        decays = {each: _decay_in(weight_decay, each, name, is_training) for each, name in names.items()}
    else:
        decays = dict.fromkeys(names, _checked(weight_decay))
    for layer in (conv, linear):
        if not decays[layer.weight]:
            raise InvalidInput(
                f"the layer {layer} has no decay: weight_decay is 0 for {names[layer.weight]}. That layer can grow "
                "while the other shrinks, so the objective has no minimum; both layers need a positive decay"
            )
    biases = [None if layer.bias is None else decays[layer.bias] for layer in (conv, linear)]
    return WeightDecay(decays[conv.weight], decays[linear.weight], *biases)


def _decay_in(optimiser: optim.Optimizer, parameter: Tensor, name: str, is_training: bool) -> float:
    groups = [group for group in optimiser.param_groups if any(parameter is each for each in group["params"])]
    if not groups or (is_training and not parameter.requires_grad):
        raise InvalidInput(
            f"the optimiser does not train {name}, so it has no decay there. Pass the optimiser of this very model, "
            "or weight_decay as a number"
        )
    group, kind = groups[0], type(optimiser).__name__
    if isinstance(optimiser, optim.AdamW) or group.get("decoupled_weight_decay"):
        subject = kind if kind == "AdamW" else f"{kind} with decoupled decay, like AdamW,"
        raise InvalidInput(
            f"{subject} shrinks the weights apart from its step, so it does not minimise the loss plus weight decay. "
            "Train with Adam or SGD, or pass weight_decay as a number to audit that objective all the same"
        )
    if not isinstance(optimiser, _COUPLED):
        raise InvalidInput(
            f"{kind} is not known to add weight decay to the gradient, as SGD and Adam do. Pass weight_decay as a "
            "number d, for the objective with d / 2 times the sum of all squared parameters"
        )
    if group.get("maximize"):
        raise InvalidInput(f"{kind} has maximize=True, so it does not minimise the loss")
    # ASGD also shrinks each parameter by lambd times its step size, which acts as so much more decay.
    return _checked(group["weight_decay"]) + float(group["lambd"] if isinstance(optimiser, optim.ASGD) else 0)


def _checked(decay: Any) -> float:
    if isinstance(decay, Tensor) and decay.numel() == 1:
        decay = decay.item()
    if isinstance(decay, bool) or not isinstance(decay, numbers.Real) or not 0 <= float(decay) < math.inf:
        raise InvalidInput(f"weight_decay={decay!r} must be a positive number, or the model's optimiser")
    return float(decay)
