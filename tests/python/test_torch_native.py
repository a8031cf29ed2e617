"""The operators in C++: any request, plans, PyTorch's threads, and the image transform."""

import io
import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import torch
import torchvision.transforms as vision
from PIL import Image
from torchvision.datasets import FakeData

import reaxis
import reaxis.torch as rt
from reaxis import _torch_operators

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
pad = torch.nn.functional.pad

# Each with the same from PyTorch, for a tensor of [n,6,4].
REQUESTS = {
    "slice(1:, ::-2, 1) transpose() cast(f32)": lambda x: x[1:].flip(1)[:, ::2, 1].T.float(),
    "pad((1,0),(0,0),(2,1), value=3) roll((1,-2), axis=(0,2))": lambda x: pad(
        x, (2, 1, 0, 0, 1, 0), value=3
    ).roll((1, -2), (0, 2)),
    "pad(to=(?,8,4), align=center, mode=edge) sum(axis=2)": lambda x: pad(
        x, (0, 0, 1, 1), "replicate"
    ).sum(2),
    "pad_to(4, axis=0) rearrange('(a b) c d -> a d (b c)', b=4)": lambda x: (
        pad(x, (0, 0, 0, 0, 0, -len(x) % 4)).reshape(-1, 24, 4).mT
    ),
    "broadcast(2,?,6,4) repeat(2, axis=2)": lambda x: x.expand(2, -1, 6, 4).repeat_interleave(2, 2),
    "normalize(mean=[1,2,3,4], std=4, axis=2) flip(0)": lambda x: (
        (x - torch.arange(1, 5)).flip(0) / 4
    ),
}


def sample(*shape, dtype=torch.float64):
    return torch.randint(-9, 9, shape, generator=torch.Generator().manual_seed(1)).to(dtype)


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize("as_plan", [False, True])
@pytest.mark.parametrize("steps", REQUESTS)
def test_any_request_with_its_derivatives_and_batches(steps, as_plan):
    how = reaxis.Plan(f"f64[?,6,4] {steps}", backend="generic") if as_plan else steps
    ours, theirs = lambda x: rt.apply(x, how), REQUESTS[steps]
    x = sample(4, 6, 5).permute(2, 1, 0)
    for transform in (
        lambda f: f,
        lambda f: lambda x: torch.func.jvp(f, (x,), (x * x,))[1],
        lambda f: torch.func.grad(lambda x: f(x).square().sum()),
        lambda f: torch.func.hessian(lambda x: f(x).square().sum()),
        lambda f: lambda x: torch.vmap(f, 1)(torch.stack([x, -x], 1)),
    ):
        torch.testing.assert_close(transform(ours)(x), transform(theirs)(x), rtol=0, atol=0)


@pytest.mark.parametrize("steps", REQUESTS)
def test_an_exported_request_serves_every_extent(steps):
    plan = reaxis.Plan(f"f64[?,6,4] {steps}", backend="generic")
    module = Module(lambda x: (rt.apply(x, steps) + 1, rt.apply(x, plan).flatten()))
    shapes = ({0: torch.export.Dim.AUTO},)
    file = io.BytesIO()
    torch.export.save(torch.export.export(module, (sample(7, 6, 4),), dynamic_shapes=shapes), file)
    loaded = torch.export.load(io.BytesIO(file.getvalue())).module()
    for x in sample(7, 6, 4), sample(10, 6, 4):
        expected = REQUESTS[steps](x)
        torch.testing.assert_close(loaded(x), (expected + 1, expected.flatten()), rtol=0, atol=0)


def test_operands_of_any_strides_and_type():
    x, scales = sample(3, 4, dtype=torch.float32).requires_grad_(), torch.arange(8)[::2]
    operands = {"z": torch.ones(3), "s": scales}
    y = rt.apply(x, "offset($z, axis=0) scale($s, axis=1) transpose()", operands=operands)
    assert torch.equal(y, ((x + 1) * scales).T)
    assert torch.equal(torch.autograd.grad(y.sum(), x)[0], scales.float().expand(3, 4))
    with pytest.raises(ValueError, match=r"does not give \$s"):
        rt.apply(x, "scale($s)")
    with pytest.raises(ValueError, match="detach"):
        rt.apply(x, "scale($s, axis=(0,1))", operands={"s": x})


def test_four_bit_elements_come_and_go_as_bytes():
    packed = rt.apply(torch.tensor([[1.0, 2], [3, 4]]), "cast(u4)")
    assert packed.tolist() == [0x21, 0x43]
    assert rt.apply(packed, "u4[2,2] transpose() cast(i32)").tolist() == [[1, 3], [2, 4]]


def test_a_step_with_no_gradient_is_an_error_only_when_one_is_taken():
    x = sample(4).requires_grad_()
    y = rt.apply(x, "clip(0,1)")
    with pytest.raises(ValueError, match="no gradient"):
        y.sum().backward()
    with pytest.raises(ValueError, match="no gradient"):
        torch.func.jvp(lambda x: rt.apply(x, "round()"), (x,), (x,))


def test_a_compiled_function_follows_the_plan_that_it_is_given():
    def job(plan, x, out):
        return torch.from_numpy(plan(x)), plan(x, out=out), rt.apply(x, plan)

    compiled = torch.compile(job, fullgraph=True, backend="aot_eager")
    x = sample(4, 4)
    for steps, expected in ("transpose()", x.T), ("flip(1) scale(2)", 2 * x.flip(1)):
        plan = reaxis.Plan(f"f64[?,4] {steps}", backend="generic")
        for function in job, compiled:
            assert all(torch.equal(y, expected) for y in function(plan, x, torch.empty_like(x)))
    exported = torch.export.export(Module(lambda x: torch.as_tensor(plan(x))), (x,))
    assert torch.equal(exported.module()(x), expected)
    with pytest.raises(ValueError, match="accumulates"):
        rt.apply(x, reaxis.Plan("f64[4,4]", accumulate=True, backend="generic"))


def test_the_kernel_for_older_versions_gives_the_same():
    x = sample(5, 6, 4).mT.contiguous().mT
    for steps, theirs in REQUESTS.items():
        assert torch.equal(_torch_operators.run_in_python(x, steps), theirs(x))


def test_a_call_that_needs_no_gradient_runs_no_python_below_the_dispatcher():
    x, files = sample(3, 4), []
    rt.permute(x, (1, 0))
    sys.setprofile(
        lambda frame, event, _: event == "call" and files.append(frame.f_code.co_filename)
    )
    try:
        rt.permute(x, (1, 0))
    finally:
        sys.setprofile(None)
    ours = {file.rpartition("/")[2] for file in files if "/reaxis/" in file}
    assert ours == {"torch.py", "_torch_calls.py"}


def test_work_runs_on_pytorchs_threads_alone():
    script = """
        import os, torch, reaxis, reaxis.torch
        reaxis.configure(threads=4, worker="/nonexistent")
        names = lambda: {open(f"/proc/self/task/{task}/comm").read() for task in tasks()}
        tasks = lambda: os.listdir("/proc/self/task")
        x = torch.empty(2048, 2048)
        for threads in 1, 3:
            torch.set_num_threads(1)
            expected, before = x.normal_().T.contiguous(), len(tasks())
            torch.set_num_threads(threads)
            found = reaxis.torch.permute(x, (1, 0))
            assert threads == 1 or len(tasks()) >= before + 2
            assert torch.equal(found, expected)
        assert not any("pool" in name for name in names() if "reaxis" in name), names()
        reaxis.transpose(x)
        assert any("pool" in name for name in names() if "reaxis" in name), names()
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True)


def picture(mode="RGB"):
    pixels = np.random.default_rng(1).integers(256, size=(37, 53, 3), dtype="u1")
    return Image.fromarray(pixels).convert(mode)


@pytest.mark.parametrize(
    ("image", "mean", "std"),
    [
        (picture(), MEAN, STD),
        (picture("RGBA"), (0.1, 0.2, 0.3, 0), [0.5]),
        *((picture(mode), [0.5], [0.3]) for mode in ("L", "1", "P", "F")),
        (np.asarray(picture())[5:30, ::2], MEAN, STD),
        (np.asarray(picture(), "f4"), MEAN, STD),
    ],
)
def test_the_transform_gives_torchvisions_bits(image, mean, std):
    expected = vision.Normalize(mean, std)(vision.ToTensor()(image.copy()))
    transform = pickle.loads(pickle.dumps(rt.ToNormalizedTensor(mean, std)))
    assert torch.equal(transform(image), expected)


def test_the_transform_names_what_is_wrong():
    with pytest.raises(ValueError, match="image of 1 channels"):
        rt.ToNormalizedTensor(MEAN, STD)(picture("L"))
    with pytest.raises(ValueError, match="no std may be 0"):
        rt.ToNormalizedTensor(0, 0)
    with pytest.raises(ValueError, match="2 or 3 axes"):
        rt.ToNormalizedTensor(0, 1)(np.zeros(4))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_transform_in_a_loaders_workers(method):
    def images(transform):
        return FakeData(40, (3, 64, 64), transform=transform)

    ours = images(rt.ToNormalizedTensor(MEAN, STD))
    theirs = images(vision.Compose([vision.ToTensor(), vision.Normalize(MEAN, STD)]))
    expected = torch.stack([image for image, _ in theirs])
    assert torch.equal(torch.stack([image for image, _ in ours]), expected)
    loader = torch.utils.data.DataLoader(ours, 20, num_workers=1, multiprocessing_context=method)
    assert torch.equal(torch.cat([batch for batch, _ in loader]), expected)
