"""Finding the two layers of a user's model, and naming whatever else in it is not linear."""

import copy
import re
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from numerics.arrays import Array
from theory.errors import InvalidInput
from training.models.module import CONVOLUTIONS

Conv: TypeAlias = nn.Conv1d | nn.Conv2d | nn.Conv3d

FORM = "one convolution, optionally an average pool, and one Linear layer, with nothing else between or around them"

# The names of torch's functions, by what they are. Modules call the same functions.
_REFUSED = {
    "an activation": r"(leaky_|p|r)?relu6?|[scg]?elu|silu|mish|glu|(hard)?tanh|(hard|log_)?sigmoid|hardswish|\w+shrink"
    r"|softplus|softsign|threshold|(log_)?softmax|softmin|clamp|clip|abs",
    "max pooling": r"\w*max_pool\w*|a?max",
    "pooling that is not an average": r"lp_pool\w*",
    "normalisation": r"(batch|layer|group|instance|rms|local_response)_norm|normalize",
    "a second convolution": r"conv\w*",
    "a second linear layer": r"(bi)?linear",
}
_CASTS = (Tensor.float, Tensor.half, Tensor.bfloat16, Tensor.type, Tensor.to, Tensor.cuda)


class Layers(NamedTuple):
    """A model with its one convolution and its one Linear layer."""

    model: nn.Module
    conv: Conv
    linear: nn.Linear


class Passage(NamedTuple):
    """What one batch is at each stage of the model. A stage that it did not reach is None.

    `has_cast` says that the model asked for a fixed dtype or device, as `x.float()` does, and was not given it.
    """

    conv_input: Array | None
    linear_input: Array | None
    output: Array | None
    error: Exception | None
    has_cast: bool


def unwrapped(model: nn.Module) -> nn.Module:
    """Return what torch.compile or a data-parallel wrapper holds."""
    if not isinstance(model, nn.Module):
        raise InvalidInput(f"model must be a torch.nn.Module, not a {type(model).__name__}")
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(model.module)
    return unwrapped(model._orig_mod) if hasattr(model, "_orig_mod") else model  # type: ignore[arg-type]


def float64_copy(model: nn.Module) -> nn.Module:
    """Return a copy of `model` on the CPU, in float64 and in evaluation mode, that takes no gradients."""
    model = unwrapped(model)
    if any(isinstance(layer, torch.jit.ScriptModule) for layer in model.modules()):
        raise InvalidInput(
            "the model is scripted or traced, which hides its layers; load its state_dict() into the nn.Module that "
            "it was made from, and pass that"
        )
    if any(nn.parameter.is_lazy(weight) or weight.is_meta for weight in model.parameters()):
        raise InvalidInput(
            "the model has layers without weights, which are lazy or on the meta device; run it on a batch, or load "
            "its weights, first"
        )
    # Pruning and weight normalisation keep a tensor that is computed from parameters, which deepcopy refuses.
    attributes = [value for layer in model.modules() for value in vars(layer).values()]
    copies = {id(value): value.detach().clone() for value in attributes if isinstance(value, Tensor) and value.grad_fn}
    try:
        duplicate = copy.deepcopy(model, copies)
    except (TypeError, RuntimeError) as error:
        raise InvalidInput(f"the model cannot be copied ({error}); pass its layers in an nn.Sequential") from None
    return duplicate.cpu().double().eval().requires_grad_(False)


def find_layers(model: nn.Module) -> Layers:
    """Return the model's two layers, or say why it does not have just those."""
    convs = [layer for layer in model.modules() if isinstance(layer, CONVOLUTIONS)]
    linears = [layer for layer in model.modules() if isinstance(layer, nn.Linear)]
    if len(convs) > 1:
        raise InvalidInput(f"the model has {len(convs)} convolutions: a second convolution, {convs[1]}, is not allowed")
    if not convs or len(linears) != 1:
        raise InvalidInput(
            f"the model has {len(convs)} convolutions and {len(linears)} Linear layers; it must be {FORM}"
        )
    if convs[0].groups != 1:
        raise InvalidInput(f"{convs[0]} must have groups=1, so that each channel reads every input channel")
    return Layers(model, convs[0], linears[0])


def run(layers: Layers, batch: Array, hidden: Array | None = None) -> Passage:
    """Send a batch through the model, with `hidden` in place of the convolution's output if it is given."""
    inputs: dict[nn.Module, Array] = {}

    def record(layer: nn.Module, arguments: tuple[Tensor, ...], keywords: dict[str, Tensor]) -> None:
        if layer in inputs:
            raise InvalidInput(f"the model applies {layer} a second time; it must be {FORM}")
        inputs[layer] = (*arguments, *keywords.values())[0].detach().numpy().copy()

    output = error = None
    casts: list[Callable[..., Any]] = []
    with ExitStack() as hooks:
        for layer in (layers.conv, layers.linear):
            hooks.enter_context(layer.register_forward_pre_hook(record, prepend=True, with_kwargs=True))
        if hidden is not None:
            hooks.enter_context(layers.conv.register_forward_hook(lambda *_: torch.from_numpy(hidden.copy())))
        try:
            with _WithoutCasts(casts):
                returned = layers.model(torch.from_numpy(batch.copy()))
            if not isinstance(returned, Tensor):
                raise TypeError(f"it returns a {type(returned).__name__}")
            output = returned.detach().numpy()
        except InvalidInput:
            raise
        except (RuntimeError, TypeError, ValueError, IndexError, AttributeError, AssertionError) as raised:
            error = raised
    return Passage(inputs.get(layers.conv), inputs.get(layers.linear), output, error, bool(casts))


def refuse_by_name(layers: Layers, batch: Array) -> None:
    """Run the model, and raise InvalidInput at the first function it calls that a linear network does not have."""
    running: list[nn.Module] = []

    def leave(*_: Any) -> None:
        running.pop()

    with ExitStack() as hooks:
        for module in layers.model.modules():
            hooks.enter_context(module.register_forward_pre_hook(lambda each, _: running.append(each), prepend=True))
            hooks.enter_context(module.register_forward_hook(leave))
        with _Watch(layers, running):
            run(layers, batch)


class _WithoutCasts(TorchFunctionMode):
    """Keeps floats in float64 and on the CPU, where the copy's weights are. `skipped` collects the casts left out."""

    def __init__(self, skipped: list[Callable[..., Any]]) -> None:
        super().__init__()
        self._skipped = skipped

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        is_cast = func in _CASTS and isinstance(result, Tensor) and result is not args[0]
        if is_cast and result.is_floating_point() and args[0].is_floating_point():
            self._skipped.append(func)
            return args[0]
        return result


class _Watch(TorchFunctionMode):
    """Sees each call of a torch function. `running` lists the modules that the call is inside."""

    def __init__(self, layers: Layers, running: list[nn.Module]) -> None:
        super().__init__()
        self._layers = layers
        self._running = running

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # The two layers may compute their own weights in any way.
        if self._running and self._layers.conv not in self._running and self._layers.linear not in self._running:
            name, module = getattr(func, "__name__", "").strip("_"), type(self._running[-1])
            if "dropout" in name and kwargs and kwargs.get("training") and kwargs.get("p"):
                raise InvalidInput(
                    f"the model calls {name} in evaluation mode too, so its outputs are random; pass it "
                    "training=self.training"
                )
            for kind, names in _REFUSED.items():
                if re.fullmatch(names, name):
                    shown = module.__name__ if module.__module__.startswith("torch.nn") else name
                    advice = ". Leave a final softmax or sigmoid to the loss" if re.search("softmax|sigm", name) else ""
                    raise InvalidInput(f"the model has {kind}, {shown}; it must be {FORM}{advice}")
        return func(*args, **(kwargs or {}))
