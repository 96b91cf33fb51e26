import numpy as np
import pytest
import torch

import numerics
import training
from training import induced_norm


def gaussian(*shape, device="cpu"):
    return torch.tensor(np.random.default_rng(0).standard_normal(shape), device=device, requires_grad=True)


@pytest.mark.parametrize(
    ("shape", "kernel", "options"),
    [
        ((7,), 1, {}),
        ((7,), 3, {}),
        ((5,), 5, {}),
        ((3, 4), 2, {}),
        ((5, 2), 2, {"channel_axis": -1}),
        ((6,), 3, {"padding": "same"}),
        ((6,), 3, {"padding": "valid"}),
        ((2, 6), 3, {"stride": 2, "channel_axis": 0}),
        ((2, 4, 2), 2, {"batch_axes": 1, "channel_axis": 2}),
    ],
    ids=str,
)
def test_gradcheck(device, shape, kernel, options):
    assert torch.autograd.gradcheck(lambda w: induced_norm(w, kernel, **options), gaussian(*shape, device=device))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_the_result_has_the_device_and_dtype_of_w(device, dtype):
    w = gaussian(6, device=device).to(dtype)
    value = induced_norm(w, 2)
    assert (value.shape, value.device, value.dtype, value.requires_grad) == ((), w.device, dtype, True)
    assert value.item() == pytest.approx(numerics.induced_norm(w.detach(), 2).value, rel=1e-6 + torch.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float8_e4m3fn, torch.float8_e5m2])
def test_narrow_floats_give_float32(dtype):
    w = torch.ones(256, 256).to(dtype).requires_grad_()
    value = induced_norm(w, 1)
    value.backward()
    assert (value.item(), value.dtype, w.grad.dtype) == (131072, torch.float32, dtype)
    assert (w.grad.float() == 2).all()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
def test_a_norm_past_the_range_of_its_dtype_is_refused(dtype):
    with pytest.raises(numerics.InvalidInput, match="range"):
        induced_norm(torch.full((4,), torch.finfo(dtype).max / 2, dtype=dtype), 1)


@pytest.mark.parametrize(
    "function", [lambda w, size: 3 * training.induced_norm(w.sin(), size), induced_norm], ids=["in a loss", "alone"]
)
def test_torch_compile_gives_the_same_value_and_gradient(function):
    w = gaussian(6)
    plain, compiled = function(w, 3), torch.compile(function, backend="aot_eager")(w, 3)
    torch.testing.assert_close(compiled, plain)
    torch.testing.assert_close(torch.autograd.grad(compiled, w), torch.autograd.grad(plain, w))


def test_a_batch_and_vmap_equal_a_loop():
    w = gaussian(2, 3, 6)
    loop = torch.stack([induced_norm(one, 3) for one in w.flatten(0, 1)]).view(2, 3)
    torch.testing.assert_close(induced_norm(w, 3, batch_axes=2), loop)
    torch.testing.assert_close(torch.vmap(lambda some: induced_norm(some, 3, batch_axes=1), 1, 1)(w), loop)
    each = torch.vmap(torch.func.grad(lambda one: induced_norm(one, 3)))(w[0])
    torch.testing.assert_close(each, torch.autograd.grad(loop.sum(), w)[0][0])
    assert induced_norm(torch.ones(0, 6), 3, batch_axes=1).shape == (0,)


def test_zero_has_the_subgradient_zero():
    w = torch.zeros(5, requires_grad=True)
    induced_norm(w, 2).backward()
    assert w.grad.tolist() == [0] * 5


def test_a_second_derivative_is_refused():
    w = gaussian(5)
    (gradient,) = torch.autograd.grad(induced_norm(w, 2), w, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        gradient.sum().backward()


@pytest.mark.parametrize(
    ("w", "options", "message"),
    [
        ([1.0, 2.0], {}, "torch.Tensor"),
        (torch.ones(3), {"batch_axes": 1}, "spatial axis"),
        (torch.ones(3, 3), {"batch_axes": 1, "channel_axis": 0}, "channel_axis=0"),
        (torch.tensor([1.0, torch.nan]), {}, "finite"),
        (torch.eye(3).to_sparse(), {}, "sparse"),
        (torch.ones(3), {"tol": 2}, "tol=2"),
    ],
)
def test_bad_arguments_are_named(w, options, message):
    with pytest.raises(numerics.InvalidInput, match=message):
        induced_norm(w, 2, **options)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_gradient_passes_through_a_pooled_model_with_several_outputs(dtype):
    conv = torch.randn(2, 1, 3, generator=torch.Generator().manual_seed(0), dtype=dtype, requires_grad=True)
    linear = torch.randn(4, 2, 4, generator=torch.Generator().manual_seed(1), dtype=dtype)

    def norm(kernels):
        w = torch.nn.functional.conv_transpose1d(linear.repeat_interleave(2, dim=2), kernels)
        return training.induced_norm(w, 3, output_axis=0, channel_axis=1, padding="valid", pool=2)

    value = norm(conv)
    value.backward()
    assert (conv.grad * conv).sum().item() == pytest.approx(value.item(), rel=1e-5)  # the norm is homogeneous
    if dtype == torch.float64:
        assert torch.autograd.gradcheck(norm, conv, eps=1e-4, atol=1e-3)
    with pytest.raises(numerics.NotRealizable):
        training.induced_norm(torch.eye(10, dtype=dtype)[0], 3, padding="valid", pool=2)
