import copy
import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn, optim
from torch.nn import functional
from torch.nn.utils import parametrizations, prune

import numerics
from theory import InvalidCertificate, check_certificate
from training import ConvNet, audit
from training.auditing import audit as entry

CASES = json.loads((Path(__file__).parents[2] / "cases" / "torch_models.json").read_text())
X = torch.tensor(np.random.default_rng(0).standard_normal((12, 2, 6)))
Y = torch.arange(12) % 3


@pytest.fixture(autouse=True)
def _seeded():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


def stack(*between, channels=4, outputs=3, last_bias=True, shape=(2, 6), **options):
    conv = getattr(nn, f"Conv{len(shape) - 1}d")(shape[0], channels, **{"kernel_size": 3, "padding": 1} | options)
    body = nn.Sequential(conv, *between, nn.Flatten())
    return body.append(nn.Linear(body(torch.ones(2, *shape)).shape[1], outputs, last_bias)).double()


def two_layers(model):
    conv, linear = (each for each in model.modules() if isinstance(each, nn.Conv1d | nn.Conv2d | nn.Linear))
    return conv, linear


def optimiser_for(model, decays, kind=optim.SGD):
    conv, linear = two_layers(model)
    pairs = zip([conv.weight, linear.weight, conv.bias, linear.bias], decays, strict=True)
    return kind([{"params": [p], "weight_decay": decay} for p, decay in pairs if p is not None], lr=0.1)


def torch_objective(model, x, y, loss, decays, weights=None):
    model = copy.deepcopy(model).cpu().double().eval()
    f = model(x).reshape(len(x), -1)
    if loss == "cross_entropy":
        terms = functional.cross_entropy(f, y, reduction="none")
    else:
        function = functional.mse_loss if loss == "squared" else functional.binary_cross_entropy_with_logits
        terms = function(f, y.reshape(f.shape).double(), reduction="none").mean(1)
    groups = optimiser_for(model, decays).param_groups
    decay = sum(group["weight_decay"] / 2 * group["params"][0].square().sum() for group in groups)
    return np.average(terms.detach(), weights=weights) + decay.item()


def audited(model, x=X, y=Y, loss="cross_entropy", decays=(0.05,) * 4, weights=None):
    """Audit a model, and check all that it reports against torch and against the checker."""
    result = audit(model, x, y, loss=loss, weight_decay=optimiser_for(model, decays), sample_weight=weights)
    assert result.objective == pytest.approx(torch_objective(model, x, y, loss, decays, weights), rel=1e-12)
    assert result.gap == result.objective - result.lower
    assert result.lower <= torch_objective(result.model, x, y, loss, decays, weights) <= result.upper
    assert result.upper - result.lower <= 1e-6 * result.upper
    assert len(two_layers(result.model)[0].weight) == result.channels
    assert copy.deepcopy(result.model).cpu().double()(x).shape == copy.deepcopy(model).cpu().double()(x).shape
    proof = check_certificate(json.loads(json.dumps(result.certificate())))
    assert (proof.lower, proof.upper) == (result.lower, result.upper)
    return result


@pytest.mark.parametrize("case", [case for case in CASES if case["kind"] == "fit"], ids=lambda case: case["name"])
def test_the_reference_optima(case):
    spec = dict(case["spec"])
    shape, biases = spec.pop("shape"), [spec.pop(name) for name in ("conv_bias", "linear_bias")]
    pools = [nn.AdaptiveAvgPool1d(spec.pop("pool")[1])] if "pool" in spec else []
    model = stack(*pools, shape=shape, kernel_size=spec.pop("kernel"), **{"padding": 0} | spec)
    decays = [case["decay"]] * 2 + [case["decay"] if kind == "decayed" else 0 for kind in biases]
    x, y = torch.tensor(case["x"], dtype=torch.float64), torch.tensor(case["y"])
    result = audited(model, x, y, case["loss"], decays, case["sample_weight"])
    assert result.lower <= case["value"] * (1 + 1e-8)
    assert result.upper >= case["value"] * (1 - 1e-8)


@pytest.mark.parametrize(
    "decays", [(0.01, 0.3, 0.002, 1.0), (0.3, 0.01, 2.0, 0), (0.1, 0.02, 0, 0.5), (0.1, 0.02, 0, 0)], ids=str
)
@pytest.mark.parametrize(
    ("loss", "y", "outputs"),
    [("cross_entropy", Y, 3), ("squared", X[:, 0, :2] ** 2, 2), ("squared", Y + 5.0, 1), ("logistic", Y > 0, 1)],
    ids=["classes", "two targets", "one target", "one label"],
)
def test_each_parameter_has_its_own_decay(loss, y, outputs, decays):
    result = audited(stack(outputs=outputs), X + 1, y, loss, decays, np.arange(12) % 4)
    assert ("only approached" in " ".join(str(result).split())) == (decays[2:] == (0, 0.5))


def test_torchs_own_optimiser_reaches_the_bracket():
    model, decays = stack(nn.AvgPool1d(2), channels=7), (0.01, 0.3, 0.002, 1.0)
    groups = optimiser_for(model, decays).param_groups
    optimiser = optim.LBFGS(model.parameters(), max_iter=800, tolerance_change=1e-14, line_search_fn="strong_wolfe")

    def closure():
        optimiser.zero_grad()
        value = functional.cross_entropy(model(X), Y)
        value = value + sum(group["weight_decay"] / 2 * group["params"][0].square().sum() for group in groups)
        value.backward()
        return value

    optimiser.step(closure)
    result = audited(model, decays=decays)
    assert result.lower <= result.objective <= result.upper
    assert "is optimal" in str(result)


def test_weight_decay_is_twice_the_root_of_the_pixels_times_the_penalty():
    result = audited(stack(bias=False, last_bias=False, outputs=1), y=Y > 0, loss="logistic")
    same = numerics.fit(X, Y > 0, 3, loss="logistic", penalty=0.05 / (2 * math.sqrt(6)), channel_axis=1, padding=1)
    assert same.value == pytest.approx(result.lower, rel=2e-6)


class ByHand(nn.Module):
    def __init__(self, forward, width=24):
        super().__init__()
        self.conv, self.head, self.through = nn.Conv1d(2, 4, 3, padding=1), nn.Linear(width, 3), forward
        self.unused = nn.Softmax(1)
        self.double()

    def forward(self, x):
        return self.through(self, x)


FORMS = {
    "no biases": lambda: stack(bias=False, last_bias=False),
    "the convolution's bias alone": lambda: stack(last_bias=False),
    "circular": lambda: stack(padding_mode="circular"),
    "circular with a pool": lambda: stack(nn.AvgPool1d(2), padding_mode="circular"),
    "circular with a stride": lambda: stack(padding_mode="circular", stride=2),
    "reflected": lambda: stack(padding_mode="reflect", dilation=2),
    "an uneven pool": lambda: stack(nn.AvgPool1d(3, 2, 1, ceil_mode=True, count_include_pad=False)),
    "a mean": lambda: ByHand(lambda m, x: m.head(m.conv(x).mean(2)), 4),
    "a fixed width": lambda: ByHand(lambda m, x: m.head(m.conv(x).view(-1, 24))),
    "a fixed width, scaled and pooled": lambda: ByHand(
        lambda m, x: m.head(functional.adaptive_avg_pool1d(m.conv(x.flip(2) / 3), 4).view(-1, 16)), 16
    ),
    "a ConvNet": lambda: ConvNet((2, 6), 3, 4, pool=2, outputs=3, bias=True).double(),
}


@pytest.mark.parametrize("form", FORMS)
def test_models_as_people_write_them(form):
    model = FORMS[form]()
    result = audited(model)
    assert type(result.model) is type(model) or "fixed width" in form
    assert all(parameter.requires_grad for parameter in result.model.parameters())


def test_flat_samples_and_wrappers_change_nothing():
    model = stack()
    options = {"loss": "cross_entropy", "weight_decay": 0.05}
    expected = audit(model, X, Y, **options)
    flat = audit(nn.Sequential(nn.Unflatten(1, (2, 6)), model), X.flatten(1).numpy(), Y.tolist(), **options)
    wrapped = audit(nn.DataParallel(model), X, functional.one_hot(Y), **options)
    for result in (flat, wrapped):
        assert (result.objective, result.lower) == pytest.approx((expected.objective, expected.lower), rel=1e-6)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_the_model_is_left_as_it_was(device, dtype):
    model = stack(nn.Dropout()).to(device, dtype)
    before, random_state = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    result = audit(model, X.to(device, dtype), Y.to(device), loss="cross_entropy", weight_decay=0.05)
    x, weight = X.to(dtype).double(), result.model[0].weight
    assert result.lower <= torch_objective(result.model, x, Y, "cross_entropy", [0.05] * 4) <= result.upper
    assert weight.device == model[0].weight.device
    assert weight.dtype in ([dtype] if dtype == torch.float32 else [dtype, torch.float64])
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert all(module.training and not module._forward_pre_hooks for module in model.modules())
    assert all(parameter.requires_grad and parameter.grad is None for parameter in model.parameters())
    assert torch.equal(torch.get_rng_state(), random_state)
    assert "Dropout" in str(result)


@pytest.mark.parametrize(
    ("between", "is_noted"),
    [
        (lambda m, h: functional.dropout(h, 0.1, m.training), True),
        (lambda m, h: h + torch.randn_like(h) if m.training else h, True),
        (lambda m, h: functional.dropout(h, 0.0), False),
    ],
)
def test_it_says_when_training_mode_computes_something_else(between, is_noted):
    model = zeroed(ByHand(lambda m, x: m.head(between(m, m.conv(x)).flatten(1))))
    random_state = torch.get_rng_state()
    printed = str(audit(model, X, Y, loss="cross_entropy", weight_decay=0.05))
    assert ("Dropout" in printed) == is_noted
    assert torch.equal(torch.get_rng_state(), random_state)


@pytest.mark.parametrize(
    ("dtype", "cast"),
    [
        (torch.float32, lambda x: x.float()),
        (torch.float32, lambda x: x.to("cpu", torch.float32)),
        (torch.bfloat16, lambda x: x.type(torch.bfloat16)),
    ],
)
def test_a_forward_may_cast_its_input(dtype, cast):
    model = ByHand(lambda m, x: m.head(m.conv(cast(x) / 255).flatten(1))).to(dtype)
    pixels = (50 * X.abs()).to(torch.uint8)
    options = {"loss": "cross_entropy", "weight_decay": 0.001}
    result = audit(model, pixels, Y, **options)
    plain = audit(nn.Sequential(model.conv, nn.Flatten(), model.head), pixels.double() / 255, Y, **options)
    assert result.objective == pytest.approx(plain.objective, rel=1e-12)
    assert result.lower == pytest.approx(plain.lower, rel=1e-6)
    parameters = list(result.model.parameters())
    loss = functional.cross_entropy(result.model(pixels.to(parameters[0].dtype)), Y)
    decay = 0.001 / 2 * sum(each.square().sum() for each in parameters)
    assert (loss + decay).item() == pytest.approx(result.upper, rel=1e-5)


def test_training_afterwards_changes_no_result():
    model = stack()
    result = audit(model, X, Y, loss="cross_entropy", weight_decay=0.05)
    model[0].padding = (5,)
    assert result.lower <= torch_objective(result.model, X, Y, "cross_entropy", [0.05] * 4) <= result.upper


def test_a_loss_module_gives_its_class_weights_and_ignored_samples():
    model, loss = stack(), nn.CrossEntropyLoss(torch.tensor([1.0, 4.0, 0.5], dtype=torch.float64))
    y = torch.where(torch.arange(12) == 5, -100, Y)
    result = audit(model, X, y, loss=loss, weight_decay=0.05)
    assert result.loss == pytest.approx(loss(model(X), y).item(), rel=1e-12)
    assert result.lower <= audit(result.model, X, y, loss=loss, weight_decay=0.05).objective <= result.upper


def test_a_class_without_samples_needs_a_decayed_bias():
    audited(stack(outputs=4))
    with pytest.raises(ValueError, match="class 3 has no sample"):
        audited(stack(outputs=4), decays=(0.05, 0.05, 0.05, 0))


@pytest.mark.parametrize(("y", "decay"), [(0 * X[:, 0, :3], 0.05), (X[:, 0, :3], 1e3), (0 * X[:, 0, :3] + 2, 0.05)])
@pytest.mark.parametrize("bias_decay", [0, 1])
def test_an_optimum_without_a_predictor(y, decay, bias_decay):
    assert "gap" in str(audited(stack(), y=y, loss="squared", decays=(decay, decay, bias_decay, bias_decay)))


def test_it_says_when_a_model_may_be_too_narrow():
    narrow, wide = (audited(stack(channels=channels)) for channels in (1, 8))
    assert "may be too narrow to close the gap: it has 1 channel" in str(narrow)
    assert "wide enough" in str(wide)
    assert "narrow" not in str(wide)
    assert f"{wide.objective:.8g}" in repr(wide)
    assert 2 <= narrow.channels == wide.channels <= 6


def test_a_certificate_is_for_its_own_decays():
    certificate = audited(stack(), X + 1, decays=(0.01, 0.3, 0.002, 1.0)).certificate()
    decays = certificate["problem"]["weight_decay"]
    assert decays == {"conv": 0.01, "linear": 0.3, "conv_bias": 0.002, "linear_bias": 1.0}
    assert certificate["problem"]["samples"] == (X + 1).tolist()
    for name in ("conv", "linear", "conv_bias"):
        for factor, bound in [(0.9, "lower"), (1.1, "upper")]:
            problem = certificate["problem"] | {"weight_decay": decays | {name: decays[name] * factor}}
            with pytest.raises(InvalidCertificate, match=f"stated {bound} bound"):
                check_certificate(certificate | {"problem": problem})


def zeroed(model):
    for parameter in model.parameters():
        nn.init.zeros_(parameter)
    return model


def changed(change):
    model = stack()
    change(model)
    return model


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: stack(nn.ReLU()), "an activation, ReLU"),
        (lambda: stack(nn.PReLU()), "an activation, PReLU"),
        (lambda: stack().append(nn.LogSoftmax(1)), "LogSoftmax.*to the loss"),
        (lambda: ByHand(lambda m, x: m.head(m.conv(x).relu_().flatten(1))), "an activation, relu"),
        (lambda: stack(nn.MaxPool1d(2)), "max pooling, MaxPool1d"),
        (lambda: stack(nn.AdaptiveMaxPool1d(2)), "max pooling"),
        (lambda: ByHand(lambda m, x: m.head(m.conv(x).amax(2)), 4), "max pooling, amax"),
        (lambda: stack(nn.LPPool1d(2, 2)), "not an average"),
        (lambda: stack(groups=2), "groups"),
        (lambda: stack(nn.BatchNorm1d(4)), "normalisation, BatchNorm1d"),
        (lambda: stack(nn.GroupNorm(2, 4)), "normalisation, GroupNorm"),
        (lambda: stack(nn.LayerNorm(6, elementwise_affine=False)), "normalisation, LayerNorm"),
        (lambda: ByHand(lambda m, x: m.head(m.conv(x - 0.5).flatten(1))), "normalisation or filter"),
        (lambda: stack(nn.Conv1d(4, 4, 1)), "a second convolution"),
        (lambda: stack(nn.ConvTranspose1d(4, 4, 1)), "a second convolution, ConvTranspose1d"),
        (lambda: ByHand(lambda m, x: m.head(m.conv(m.conv(x)[:, :2]).flatten(1))), "a second time"),
        (lambda: stack().append(nn.Linear(3, 3)), "2 Linear layers"),
        (lambda: ByHand(lambda m, x: m.head(m.conv(x).flatten(1)) + x[:, 0, :3]), "skip connection"),
        (lambda: ByHand(lambda m, x: m.head(m.conv(x).flatten(1)) / 2), "rescaling"),
        (lambda: zeroed(ByHand(lambda m, x: m.head(m.conv(x).flatten(1)).sin())), "not those of its two layers"),
        (lambda: ByHand(lambda m, x: m.head(m.conv(x)), 6), "must flatten"),
        (lambda: ByHand(lambda m, x: {"logits": m.head(m.conv(x).flatten(1))}), "to a tensor: it returns a dict"),
        (lambda: ByHand(lambda m, x: m.head(m.conv(x).transpose(1, 2).flatten(1))), "channels are moved"),
        (lambda: ByHand(lambda m, x: m.head(functional.dropout(m.conv(x)).flatten(1))), "dropout in evaluation mode"),
        (lambda: ByHand(lambda m, x: m.head(m.conv(x.long().double()).flatten(1))), "only pad its input"),
        (lambda: changed(lambda m: prune.identity(m[0], "weight")), "weight_orig"),
        (lambda: changed(lambda m: parametrizations.weight_norm(m[2])), "parametrised"),
        (lambda: changed(lambda m: nn.init.constant_(m[0].weight, math.nan)), "finite"),
        (lambda: stack(shape=(2, 7)), r"samples of shape \(2, 6\)"),
    ],
)
def test_other_models_are_refused_by_name(build, message):
    with pytest.raises(numerics.InvalidInput, match=message):
        audit(build(), X, Y, loss="cross_entropy", weight_decay=0.05)


def frozen_bias(model):
    model[0].bias.requires_grad_(False)
    return optim.SGD(model.parameters(), weight_decay=0.1)


@pytest.mark.parametrize(
    ("decay", "message"),
    [
        (lambda m: optim.AdamW(m.parameters()), "AdamW shrinks"),
        (lambda m: optim.NAdam(m.parameters(), weight_decay=0.1, decoupled_weight_decay=True), "like AdamW"),
        (lambda m: optim.LBFGS(m.parameters()), "LBFGS is not known"),
        (lambda m: optim.SGD(m.parameters(), weight_decay=0.1, maximize=True), "maximize"),
        (lambda m: optim.Adam(m.parameters()), "Conv1d.* has no decay"),
        (lambda m: optimiser_for(m, (0.1, 0, 0.1, 0.1)), "Linear.* has no decay"),
        (lambda m: optim.SGD(m[2].parameters(), weight_decay=0.1), "does not train 0.weight"),
        (lambda m: optimiser_for(copy.deepcopy(m), [0.1] * 4), "this very model"),
        (frozen_bias, "does not train 0.bias"),
        (lambda m: 0, "has no decay"),
        *[(lambda m, value=value: value, "positive number") for value in (-1, math.nan, True, "0.1", None)],
    ],
)
def test_other_decays_are_refused_by_name(decay, message):
    model = stack()
    with pytest.raises(numerics.InvalidInput, match=message):
        audit(model, X, Y, loss="cross_entropy", weight_decay=decay(model))


def test_asgd_decays_by_lambd_too():
    model = stack()
    optimiser = optim.ASGD(model.parameters(), lr=0.1, lambd=0.03, weight_decay=0.02)
    result = audit(model, X, Y, loss="cross_entropy", weight_decay=optimiser)
    before = model[0].weight.detach().clone()
    (0 * model(X).sum()).backward()
    optimiser.step()
    assert result.certificate()["problem"]["weight_decay"]["conv"] == pytest.approx(0.05)
    torch.testing.assert_close(model[0].weight, before * (1 - 0.1 * 0.05))


@pytest.mark.parametrize(
    ("outputs", "change", "message"),
    [
        (3, {"loss": "hinge"}, "choose from"),
        (3, {"loss": nn.CrossEntropyLoss(label_smoothing=0.1)}, "label_smoothing=0.0"),
        (3, {"loss": nn.MSELoss(reduction="sum")}, "reduction='mean'"),
        (1, {"loss": nn.BCEWithLogitsLoss(pos_weight=torch.ones(1))}, "pos_weight=None"),
        (3, {"y": Y + 1}, r"y\[2\] is 3"),
        (3, {"y": Y[:5]}, "each of the 12 samples"),
        (3, {"y": torch.full((12, 3), 1 / 3)}, "probabilities"),
        (1, {}, 'use "logistic"'),
        (1, {"loss": "logistic", "y": 2 * (Y > 0) - 1}, "0 or 1"),
        (3, {"loss": "squared"}, r"have shape \(12, 3\)"),
        (3, {"sample_weight": -torch.ones(12)}, "negative"),
        (3, {"x": X[0, 0]}, "a batch"),
        (3, {"x": torch.ones(1, 1, 1).expand(10**11, 2, 6)}, "GiB"),
        (3, {"tol": 0}, "tol=0"),
        (3, {"progress": "yes"}, "progress"),
    ],
)
def test_bad_arguments_are_named(outputs, change, message):
    arguments = {"x": X, "y": Y, "loss": "cross_entropy", "weight_decay": 0.05} | change
    with pytest.raises(numerics.InvalidInput, match=message):
        audit(stack(outputs=outputs), **arguments)


def test_only_a_long_solve_shows_its_progress(capsys, monkeypatch):
    def printed(seconds, **options):
        monkeypatch.setattr(entry, "_REPORT_SECONDS", seconds)
        audit(stack(), X, Y, loss="cross_entropy", weight_decay=0.05, **options)
        return "".join(capsys.readouterr())

    assert "relative width" in printed(0)
    assert printed(1e6) == printed(0, progress=False) == ""


def test_an_interrupt_leaves_the_model_as_it_was():
    def interrupt(_):
        raise KeyboardInterrupt

    model = stack().float()
    before = copy.deepcopy(model.state_dict())
    with pytest.raises(KeyboardInterrupt):
        audit(model, X, Y, loss="cross_entropy", weight_decay=0.05, progress=interrupt)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert torch.is_grad_enabled()
