"""Every network on a simulated accelerator, which finds code that assumes a CPU. It lacks what MPS is known to."""

import runpy
from pathlib import Path

import pytest
import torch
import torchvision  # noqa: F401 (it cannot be imported once MPS is simulated)
from recipes import NETWORKS, case_of, options_of
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

import hornbook
from hornbook.engine import device_check, trial_steps
from hornbook.tasks.common.task import Generates

FAR, CPU = torch.device("mps"), torch.device("cpu")


@pytest.fixture(autouse=True)
def _with_mps(monkeypatch):
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    monkeypatch.setattr("torch.mps.get_rng_state", lambda device: None)
    monkeypatch.setattr("torch.mps.set_rng_state", lambda state, device: None)
    yield
    device_check.known_faults.cache_clear()


def is_far(tensor):
    return getattr(tensor.untyped_storage(), "far", False)


def tensors_in(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def placed(result, far):
    for tensor in tensors_in(result) if far else ():
        if tensor.dtype == torch.float64:
            raise TypeError("MPS has no float64")
        tensor.untyped_storage().far = True
    return result


class Accelerator(TorchFunctionMode):
    """The CPU computes everything, but a storage may be marked as far away, and then has the rules of one on MPS."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, func.__name__
        name = func.__self__.__name__ if name == "__get__" else name
        given = tensors_in(args, kwargs)
        far = any(map(is_far, given))
        if name in ("device", "is_mps", "is_cpu") and given:
            return {"device": FAR if far else CPU, "is_mps": far, "is_cpu": not far}[name]
        if name in ("numpy", "__array__") and far and not kwargs.get("force"):
            raise TypeError("a tensor on an accelerator is no array")
        if name == "grid_sample" and far:
            raise RuntimeError("MPS has only a part of grid_sample")
        if name.startswith("scatter_reduce") and far and not args[0].is_floating_point():
            raise RuntimeError("MPS reduces only floats in scatter_reduce")
        if name.startswith("adaptive_") and far and args[1] not in (1, (1, 1)):
            raise RuntimeError("MPS pools only by a grid that divides the map")
        is_padded_average = name == "avg_pool2d" and any([*args[3:4], kwargs.get("padding")])
        if is_padded_average and far and args[0].requires_grad and not args[0].is_contiguous():
            raise RuntimeError("MPS and CUDA pad an average rightly only with the channels first")
        if name in ("to", "cpu"):
            return self.moved(name, *args, **kwargs)
        if kwargs.get("device") is not None:
            far, result = torch.device(kwargs["device"]).type == FAR.type, func(*args, **kwargs | {"device": CPU})
            return placed(result.clone() if is_far(result) != far and name == "as_tensor" else result, far)
        if name in ("__getitem__", "__setitem__"):  # an index may stay on the CPU
            given = given if not is_far(args[0]) else tensors_in(args[0], args[2:] if tensors_in(args[1]) else ())
        if name in ("copy_", "__set__", "_has_compatible_shallow_copy_type", "view_as", "expand_as", "new_tensor"):
            return placed(func(*args, **kwargs), is_far(args[0]))
        if far and any(tensor.ndim and not is_far(tensor) for tensor in given):
            raise RuntimeError(f"{name} was given tensors on two devices")
        return placed(func(*args, **kwargs), far)

    def moved(self, name, tensor, *args, **kwargs):
        if args and isinstance(args[0], Tensor):
            args = FAR if is_far(args[0]) else CPU, args[0].dtype
        device = CPU if name == "cpu" else kwargs.pop("device", None)
        if args and isinstance(args[0], str | torch.device):
            device, args = args[0], args[1:]
        far = is_far(tensor) if device is None else torch.device(device).type == FAR.type
        dtype = next((each for each in args if isinstance(each, torch.dtype)), kwargs.pop("dtype", tensor.dtype))
        return placed(tensor.to(dtype, **kwargs | {"copy": kwargs.get("copy", False) or far != is_far(tensor)}), far)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x + torch.ones(2),
        lambda x: torch.ones(2)[x.long()],
        lambda x: (2 * x)[:1].numpy(),
        lambda x: x.double(),
        lambda x: torch.nn.Linear(2, 2)(x),
        lambda x: x.long().scatter_reduce(0, x.long(), x.long(), "amax"),
        lambda x: torch.nn.functional.adaptive_max_pool2d(x.view(1, 1, 2), 3),
    ],
)
def test_the_simulation_refuses_what_an_accelerator_does(mistake):
    with Accelerator(), pytest.raises((TypeError, RuntimeError), match=r"two devices|no array|no float64|MPS .* only"):
        mistake(torch.ones(2).to(FAR))


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_trains_resumes_and_is_used_there(name):
    with Accelerator():
        first = hornbook.train(device="mps", **options_of(name) | {"steps": 2})
        hornbook.resume(first.path, steps=3, device="mps", quiet=True)
        run = hornbook.load(first.path, device="mps")
        assert all(weight.is_mps for weight in run.model.parameters())
        assert run.evaluate() == pytest.approx(run.metrics, rel=1e-3, abs=1e-3)
        if (inputs := case_of(name)["inputs"](first)) is not None:
            assert len(run.predict(inputs)) == len(inputs)
        if isinstance(run.task, Generates):
            assert run.generate({"illustrate": "a red circle", "chat": "Hello"}.get(run.record.task), n=2, out="new")


def test_a_network_of_timm_pools_with_the_channels_first_there():
    """Inception pads its averages, which the simulation refuses with the channels last."""
    timm = runpy.run_path(str(Path(__file__).parents[1] / "tasks/images/test_timm.py"))
    timm["publish"]("inception_v3")
    options = {"weights": "hub", "frozen": 0, "image_size": 96, "steps": 1, "quiet": True}
    with Accelerator():
        run = hornbook.train("resnet", timm["pictures"](), device="mps", **options)
    assert run.record.status == "finished"


@pytest.mark.parametrize("model", ["lstm", "gpt"])
def test_the_sampled_softmax_and_the_start_from_counts_work_there(model, book, small):
    options = {"steps": 2, "softmax_samples": 8, "embedding_init": "counts", "precision": "fp32", **small}
    expected = hornbook.train(model, book, device="cpu", **options).metrics
    with Accelerator():
        assert hornbook.train(model, book, device="mps", **options).metrics == pytest.approx(expected, rel=1e-2)


def with_gradient_of(value, other):
    return value.detach() + (other - other.detach())


def channels_mixed_up(func, x, *args, **kwargs):
    """The backward pass reads channels that are last as if they were first."""
    misread = x.permute(0, 2, 3, 1).reshape(x.shape) if x.ndim == 4 and not x.is_contiguous() else x
    return with_gradient_of(func(x, *args, **kwargs), func(misread, *args, **kwargs))


def lstm_that(change):
    """`change` gets the fused layer as a function of its dropout and of whether it trains."""
    return lambda func, *args: change(lambda p, train: func(*args[:5], p, train, *args[7:]), *args[5:7])


def unmasked_gradient(layer, p, train):
    output, *state = layer(p, train)
    return with_gradient_of(output, layer(0.0, train)[0]), *state


def one_mask_for_ever(layer, p, train):
    with torch.random.fork_rng([]):
        return layer(p, train)


def gradient_read_as_channels_last(func, x, *args, **kwargs):
    """However the gradient lies in memory."""

    def misread(gradient):
        return gradient.as_strided(gradient.shape, strides)

    output = func(x, *args, **kwargs)
    strides = output.stride()
    if output.requires_grad:
        output.register_hook(misread)
    return output


def lacking(*_, **__):
    raise NotImplementedError("The operator 'aten::max_unpool2d' is not currently implemented")


def in_tf32(func, *args, **kwargs):
    """TF32 keeps ten bits of each factor, also in the backward pass. Here the rest are cut off, which is the worst."""

    def cut(x):
        return (x.detach().view(torch.int32) & -(1 << 13)).view(torch.float32)

    def factor(x):
        return with_gradient_of(cut(x), x) if x.is_floating_point() else x

    with torch._C.DisableTorchFunction():
        result = func(*tree_map_only(Tensor, factor, args), **kwargs)
        if (output := tensors_in(result)[0]).requires_grad:
            output.register_hook(cut)
    return result


class Faulty(Accelerator):
    def __init__(self, **replacements):
        super().__init__()
        self.replacements = replacements

    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func.__name__ in self.replacements and is_far(args[0]):
            return placed(self.replacements[func.__name__](func, *args, **kwargs or {}), far=True)
        return super().__torch_function__(func, types, args, kwargs)


LSTM = "dropout in stacked LSTMs"
PRODUCTS = ("linear", "conv2d", "conv_transpose2d", "lstm", "rnn_tanh", "scaled_dot_product_attention")


@pytest.mark.parametrize(
    ("replacements", "expected"),
    [
        ({}, []),
        (dict.fromkeys(PRODUCTS, in_tf32), []),
        ({"batch_norm": channels_mixed_up}, ["batch normalisation"]),
        ({"lstm": lstm_that(unmasked_gradient)}, [LSTM]),
        ({"lstm": lstm_that(lambda layer, p, train: layer(p, True))}, [LSTM]),
        ({"lstm": lstm_that(lambda layer, p, train: layer(0.0, train))}, [LSTM]),
        ({"lstm": lstm_that(one_mask_for_ever)}, [LSTM]),
        ({"dropout": lambda func, *args, **kwargs: func(*args, **kwargs) / 2}, ["dropout"]),
        ({"gelu": lambda func, x: x * torch.nan}, ["dense layers"]),
        ({"scaled_dot_product_attention": lambda func, *args, **_: func(*args)}, ["attention"]),
        ({"max_pool2d": gradient_read_as_channels_last}, ["pooling and resizing"]),
        ({"max_unpool2d": lacking}, ["pooling and resizing"]),
    ],
)
def test_the_check_finds_each_fault_and_no_other(replacements, expected, monkeypatch):
    monkeypatch.setenv("HORNBOOK_CACHE", "cache")
    state = torch.get_rng_state()
    with Faulty(**replacements), torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
        assert list(device_check.check(FAR)) == expected
    assert torch.equal(torch.get_rng_state(), state)


def test_the_check_has_a_wide_margin_for_tf32(monkeypatch):
    monkeypatch.setenv("HORNBOOK_CACHE", "cache")
    monkeypatch.setattr(trial_steps, "TOLERANCE", trial_steps.TOLERANCE / 4)
    with Faulty(**dict.fromkeys(PRODUCTS, in_tf32)):
        assert device_check.check(FAR) == {}


def test_a_run_that_falls_back_to_the_cpu_is_the_cpus_own(book, small, monkeypatch, capsys):
    monkeypatch.setenv("HORNBOOK_CACHE", "cache")
    expected = hornbook.train("lstm", book, steps=2, device="cpu", **small).metrics
    with Faulty(lstm=lstm_that(unmasked_gradient)):
        run = hornbook.train("lstm", book, steps=2, **small)
    assert (run.record.hardware["device"], run.metrics) == ("cpu", expected)
    assert capsys.readouterr().err.count(LSTM) == 1
