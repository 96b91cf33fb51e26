import math
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils import parametrizations, prune

import numerics
from tests.numerics.geometries import architectures, pooled_architectures
from theory.architecture import Architecture
from training import ConvNet, to_layers, to_network
from training.data.tensor_files import as_array, load_tensors

SHAPES = [
    ((1, 1), (1,)),
    ((2, 7), (4,)),
    ((1, 5), (5,)),
    ((3, 5, 6), (2, 3)),
    ((1, 4, 4), (4, 4)),
    ((2, 3, 2, 4), (2, 2, 3)),
]


@pytest.fixture(autouse=True)
def _seeded():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


def assert_same_function(model, network, shape):
    x = torch.randn(5, *shape, dtype=torch.float64)
    np.testing.assert_allclose(model.double()(x).detach().ravel(), network(x).ravel(), atol=1e-12)


@pytest.mark.parametrize(("shape", "kernel"), SHAPES, ids=str)
def test_a_convnet_and_its_network_have_the_same_weights(device, shape, kernel):
    module = ConvNet(shape, kernel, 3).to(device)
    network = to_network(module)
    assert module.conv.weight.dtype == torch.float32
    assert_same_function(module.cpu(), network, shape)
    for ours, theirs in zip(ConvNet.from_network(network).parameters(), module.parameters(), strict=True):
        assert torch.equal(ours, theirs)


@pytest.mark.parametrize(("shape", "kernel"), SHAPES, ids=str)
def test_plain_layers_go_there_and_back(shape, kernel):
    network = numerics.Network(torch.randn(2, shape[0], *kernel), torch.randn(2, *shape[1:]))
    layers = to_layers(network)
    assert_same_function(layers, network, shape)
    squares = sum(float(weight.detach().square().sum()) for weight in layers.parameters())
    assert squares * math.sqrt(math.prod(shape[1:])) == pytest.approx(network.cost)
    np.testing.assert_allclose(to_network(layers, shape).linear, network.linear)


class PadsByHand(nn.Module):
    def __init__(self, widths):
        super().__init__()
        self.widths, self.head, self.body = widths, nn.Linear(60, 1, bias=False), nn.Conv2d(2, 3, (2, 3), bias=False)

    def forward(self, x):
        return self.head(self.body(nn.functional.pad(x, self.widths, mode="circular")).flatten(1))


@pytest.mark.parametrize("widths", [(0, 2, 0, 1), (2, 0, 1, 0), (1, 1, 0, 1)])
def test_the_side_of_the_padding_is_found(widths):
    model = PadsByHand(widths)
    assert_same_function(model, to_network(model, (2, 4, 5)), (2, 4, 5))


@settings(max_examples=150)
@given(architectures(), st.integers(0, 2**16))
def test_every_architecture_goes_there_and_back(net, seed):
    rng = np.random.default_rng(seed)
    weights = rng.standard_normal((2, net.inputs, *net.kernel_size)), rng.standard_normal((2, *net.positions))
    network = numerics.Network(*weights, bias=seed % 3, shape=net.spatial, **net.keywords)
    for model in (to_layers(network), ConvNet.from_network(network)):
        assert_same_function(model, network, net.shape)
        back = to_network(model, net.shape)
        np.testing.assert_array_equal(back.architecture.patches(), net.patches())
        np.testing.assert_allclose(back.predictor, network.predictor, atol=1e-12)
        assert back.bias == network.bias


@settings(max_examples=60)
@example(Architecture.of((1, 1, 2), 1, pool=(1, [(1, 2, 1), (0, 1, 1), (1, 2, 1), (0, 1, 2)])), None, 0)
@given(pooled_architectures(), st.sampled_from([None, 2, 3]), st.integers(0, 2**16))
def test_pools_outputs_and_both_biases_go_there_and_back(net, outputs, seed):
    rng, net = np.random.default_rng(seed), replace(net, outputs=outputs)
    conv, linear = (
        rng.normal(size=(2, net.inputs, *net.kernel_size)),
        rng.normal(size=(*net.output_shape, 2, *net.positions)),
    )
    biases = {"bias": rng.normal(size=net.output_shape), "conv_bias": rng.normal(size=2)}
    network = numerics.Network(conv, linear, **biases, shape=net.spatial, **net.keywords)
    for model in (to_layers(network), ConvNet.from_network(network)):
        assert_same_function(model, network, net.shape)
        back = to_network(model, net.shape)
        assert_same_function(model, back, net.shape)
        assert (back.outputs, back.cost) == (outputs, pytest.approx(network.cost))
        np.testing.assert_allclose(back.conv_bias, network.conv_bias)


@settings(max_examples=60)
@given(st.data(), st.integers(1, 3), st.booleans())
def test_every_average_pool_of_torch_is_read(data, axes, adaptive):
    def each_axis(least, most):
        return data.draw(st.tuples(*[st.integers(least, most)] * axes))

    shape, lengths = (1, *each_axis(4, 6)), each_axis(1, 4)
    if adaptive:
        pool = getattr(nn, f"AdaptiveAvgPool{axes}d")(each_axis(1, 7))
    else:
        padding = tuple(data.draw(st.integers(0, length // 2)) for length in lengths)
        options = [data.draw(st.booleans()), data.draw(st.booleans())]
        options += [data.draw(st.none() | st.integers(1, 7))] if axes > 1 else []
        pool = getattr(nn, f"AvgPool{axes}d")(lengths, each_axis(1, 3), padding, *options)
    body = nn.Sequential(getattr(nn, f"Conv{axes}d")(1, 2, 3, padding=1), pool, nn.Flatten())
    model = body.append(nn.Linear(body(torch.ones(1, *shape)).numel(), 2))
    assert_same_function(model, to_network(model, shape), shape)


def test_a_pool_whose_divisors_vary_on_one_axis_alone_is_read():
    pool = nn.AvgPool2d((3, 4), (2, 3), (0, 2), ceil_mode=True)
    model = nn.Sequential(nn.Conv2d(1, 2, 3, padding=1), pool, nn.Flatten(), nn.Linear(8, 2))
    assert_same_function(model, to_network(model, (1, 4, 4)), (1, 4, 4))


@pytest.mark.parametrize(("pool", "lengths"), [(nn.AvgPool2d((2, 3)), (2, 3)), (nn.AdaptiveAvgPool2d(1), (4, 6))])
def test_windows_that_lie_side_by_side_keep_that_form(pool, lengths):
    model = nn.Sequential(nn.Conv2d(1, 2, 3, padding=1), pool, nn.Flatten(), nn.Linear(48 // math.prod(lengths), 3))
    network = to_network(model, (1, 4, 6))
    assert network.architecture.keywords["pool"] == to_layers(network)[1].kernel_size == lengths


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@given(st.sampled_from(["valid", "same", 0, 1, 4]), st.integers(1, 4), st.integers(1, 2), st.integers(1, 3))
def test_torchs_own_zero_padding_is_read(padding, kernel, dilation, stride):
    stride = 1 if padding == "same" else stride
    conv = nn.Conv1d(2, 3, kernel, stride, padding, dilation, bias=False)
    model = nn.Sequential(conv, nn.Flatten(), nn.Linear(conv(torch.ones(1, 2, 9)).numel(), 1, bias=False))
    assert_same_function(model, to_network(model, (2, 9) if stride > 1 else None), (2, 9))


def stack(*between, outputs=1, width=8, **options):
    options = {"padding": 1, "padding_mode": "circular", "bias": False} | options
    return nn.Sequential(nn.Conv1d(2, 6, 3, **options), *between, nn.Flatten(), nn.Linear(6 * width, outputs, False))


def test_a_users_model_is_compressed_without_changing_its_function():
    model = stack(nn.Dropout())
    network = to_network(model)
    assert model.training
    small = network.compress()
    assert small.channels <= 2
    assert numerics.induced_norm(network.predictor, 3, channel_axis=0).lower <= small.cost <= network.cost
    x = torch.randn(5, 2, 8, dtype=torch.float64)
    torch.testing.assert_close(to_layers(small)(x), model.double().eval()(x))


def biased():
    return nn.Sequential(nn.Conv1d(2, 6, 3, padding=1), nn.Flatten(), nn.Linear(48, 1))


@pytest.mark.parametrize("build", [biased, lambda: ConvNet((2, 8), 3, 6, bias=True)])
@pytest.mark.parametrize("size", [1e-6, 1, 1e9])
def test_both_biases_become_the_networks(build, size):
    model = build().double().requires_grad_(False)
    for name, bias in model.named_parameters():
        if name.endswith("bias"):
            bias *= size
    network, x = to_network(model), torch.randn(5, 2, 8, dtype=torch.float64)
    np.testing.assert_allclose(network(x), model(x).ravel(), rtol=1e-12, atol=1e-12)
    np.testing.assert_allclose(to_layers(network.compress())(x).detach().ravel(), network(x), rtol=1e-12, atol=1e-10)


@pytest.mark.filterwarnings("ignore:.*weight_norm")
@pytest.mark.parametrize(
    "change",
    [
        lambda layer: prune.l1_unstructured(layer, "weight", 0.5),
        lambda layer: prune.identity(layer, "bias"),
        nn.utils.weight_norm,
        nn.utils.spectral_norm,
        parametrizations.weight_norm,
        parametrizations.spectral_norm,
    ],
    ids=["pruned", "pruned bias", "weight norm", "spectral norm", "parametrised weight", "parametrised spectral"],
)
def test_computed_weights_are_read_as_the_next_call_would_compute_them(change):
    model = biased().eval()
    change(model[0])
    change(model[2])
    model(torch.randn(3, 2, 8)).sum().backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
    assert_same_function(model, to_network(model), (2, 8))


def lazy():
    return nn.Sequential(nn.LazyConv1d(6, 3, padding=1), nn.Flatten(), nn.LazyLinear(1))


def test_lazy_layers_are_read_once_they_have_weights():
    run, loaded = lazy(), lazy()
    run(torch.ones(1, 2, 8))
    loaded.load_state_dict(run.state_dict())
    for model in (run, loaded):
        assert_same_function(run, to_network(model), (2, 8))


def test_a_compiled_model_is_read():
    model = biased()
    assert_same_function(model, to_network(torch.compile(model, backend="eager")), (2, 8))


def with_a_lock():
    model = stack()
    model.lock = threading.Lock()
    return model


def test_biases_are_left_out_only_on_request():
    model = stack(bias=True)
    network = to_network(model, drop_bias=True)
    assert model[0].bias.any()
    nn.init.zeros_(model[0].bias)
    assert_same_function(model, network, (2, 8))


@pytest.mark.parametrize(
    ("build", "shape", "message"),
    [
        (lambda: stack(padding_mode="reflect"), None, "padding_mode='reflect'"),
        (lambda: nn.Sequential(nn.ReplicationPad1d(1), *stack(padding=0)), None, "with zeros or every axis"),
        (lambda: stack(nn.ReLU()), None, "activation"),
        (lambda: stack(nn.Hardtanh(-50, 50)), None, "activation"),
        (lambda: ConvNet((1, 6), 2, 2, activation="relu"), None, "activation"),
        (lambda: stack(padding=0, width=6), (2, 9), r"samples of shape \(2, 9\)"),
        (lambda: stack(padding=2, width=10), (2, 8), "must start once"),
        (lambda: stack(stride=2, width=4), (2, 8), "after the end alone"),
        (lambda: stack(stride=2), None, "shape is needed"),
        (lambda: nn.Sequential(nn.AvgPool1d(2), *stack()), (2, 16), "must only pad"),
        (lambda: stack(groups=2), None, "groups"),
        (lambda: stack(nn.AvgPool1d(2), width=4), (2, 8), "would wrap"),
        (lambda: stack(nn.AdaptiveAvgPool1d(1), width=1), None, "shape is needed"),
        (lambda: stack(nn.Conv1d(6, 6, 1)), None, "2 convolutions"),
        (lambda: stack(), (3, 8), "input channels"),
        (lambda: PadsByHand((0, 2, 0, 1)), None, "shape is needed"),
        (lambda: nn.Sequential(biased()[0], nn.ReLU(), *biased()[1:]), None, "activation"),
        (lazy, (2, 8), "lazy"),
        (lambda: stack().to("meta"), None, "meta device"),
        (lambda: torch.jit.script(stack()), None, "scripted"),
        (lambda: torch.jit.trace(stack(), torch.ones(1, 2, 8)), None, "traced"),
        (lambda: stack(torch.jit.script(nn.Identity())), None, "scripted"),
        (with_a_lock, None, "cannot be copied"),
        (lambda: stack().state_dict(), None, "torch.nn.Module"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_what_is_not_a_network_is_refused(build, shape, message):
    with pytest.raises(ValueError, match=message):
        to_network(build(), shape)


def test_zero_padding_lies_after_the_end():
    module = ConvNet((1, 4), 2, 1, padding="zero").requires_grad_(False)
    module.conv.weight[:] = torch.tensor([1.0, 10.0])
    module.linear.weight[:] = torch.tensor([2.0, 0.0, 0.0, 200.0])
    assert module(torch.tensor([[[1.0, 2.0, 3.0, 4.0]]])).tolist() == [(2 * 21 + 200 * 4) / 2]
    with pytest.raises(ValueError, match=r"takes \(N, 1, 4\)"):
        module(torch.ones(1, 4))


def test_tensor_files_load_by_name(tmp_path):
    torch.save({"epoch": 3, "model": {"w": nn.Parameter(torch.ones(2, dtype=torch.bfloat16))}}, tmp_path / "a.pt")
    torch.save(torch.arange(3), tmp_path / "b.pt")
    assert {name: as_array(w).tolist() for name, w in load_tensors(tmp_path / "a.pt").items()} == {"model.w": [1, 1]}
    assert load_tensors(tmp_path / "b.pt")[""].tolist() == [0, 1, 2]


@pytest.mark.parametrize("content", [nn.Linear(2, 1), {"epoch": 3}, None], ids=["module", "no tensor", "damaged"])
def test_other_files_are_refused(tmp_path, content):
    torch.save(content, tmp_path / "a.pt")
    if content is None:
        (tmp_path / "a.pt").write_bytes((tmp_path / "a.pt").read_bytes()[:50])
    with pytest.raises(ValueError, match="state_dict"):
        load_tensors(tmp_path / "a.pt")
