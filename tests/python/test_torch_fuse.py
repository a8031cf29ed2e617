"""The pass over graphs and the back end of `torch.compile`, against eager PyTorch."""

import subprocess
import sys
from random import Random

import pytest
import torch
from torch import nn
from torch._dynamo.testing import CompileCounterWithBackend
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional

import reaxis
import reaxis.torch as rt


def sample(*shape, dtype=torch.float32):
    return torch.randint(-99, 99, shape, generator=torch.Generator().manual_seed(1)).to(dtype)


class Module(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def windows(x):
    """As in Swin, for [batch, height, width, 32]."""
    batch, height, width, channels = x.shape
    x = torch.roll(functional.pad(x, (0, 0, 0, 4, 0, 4)), (-2, -2), (1, 2))
    x = x.view(batch, height // 4 + 1, 4, width // 4 + 1, 4, channels)
    return x.permute(0, 1, 3, 2, 4, 5).reshape(-1, 16, channels)


# For a tensor of [2,16,16,32], each is one chain.
CHAINS = {
    "windows": windows,
    "contiguous": lambda x: x.transpose(1, -1).contiguous(),
    "flip": lambda x: x.permute(3, 0, 1, 2)[3:, :, ::2].flip(-1, 0),
    "flat roll": lambda x: x.roll(5),
    "reflect": lambda x: functional.pad(x.mT, (1, 2, 3, 0), "reflect"),
    "pad that cuts": lambda x: functional.pad(x, (-1, 2, 3, -2), value=-1.5),
    "pixel shuffle": lambda x: functional.pixel_shuffle(x.permute(0, 3, 1, 2), 2),
    "pixel unshuffle": lambda x: functional.pixel_unshuffle(x, 4),
    "channel shuffle": lambda x: functional.channel_shuffle(x, 4),
    "repeat_interleave": lambda x: x.repeat_interleave(3, 1).mT.contiguous(),
    "tile": lambda x: x[0].repeat(2, 1, 3, 1),
    "to": lambda x: x.movedim(1, 3).to(torch.bfloat16, memory_format=torch.contiguous_format),
    "channels last": lambda x: x.contiguous(memory_format=torch.channels_last),
    "chunk": lambda x: x.chunk(3, -1)[1].mT.flatten(1),
    "unbind": lambda x: x.unbind(0)[1].narrow(1, -9, 8).unsqueeze(0).mT.contiguous(),
}


def assert_same(found, expected):
    assert torch.equal(found, expected)
    assert (found.dtype, found.squeeze().stride()) == (expected.dtype, expected.squeeze().stride())


def compile_with_report(function, **options):
    torch.compiler.reset()
    report = rt.Report()
    options |= {"backend": "reaxis", "fullgraph": True, "options": {"report": report}}
    return torch.compile(function, **options), report


@pytest.mark.parametrize("name", CHAINS)
def test_each_chain_becomes_one_call_forwards_and_backwards(name):
    function, x = CHAINS[name], sample(2, 16, 16, 32).requires_grad_()
    compiled, report = compile_with_report(function)
    found, expected = compiled(x), function(x)
    assert_same(found, expected)
    assert [chain.graph for chain in report.fused] == ["forward"]
    assert report.fused[0].bytes_moved == expected.nbytes
    grad = sample(*expected.shape, dtype=expected.dtype)
    assert torch.equal(*(torch.autograd.grad(y, x, grad)[0] for y in (found, expected)))
    if name in ("windows", "flip", "pixel shuffle"):
        assert [chain.graph for chain in report.fused] == ["forward", "backward"]


@pytest.mark.parametrize("name", CHAINS)
def test_an_exported_program_is_fused_and_keeps_its_gradient(name):
    function, x = CHAINS[name], sample(2, 16, 16, 32).requires_grad_()
    report = rt.Report()
    module = rt.fuse(torch.export.export(Module(function), (x,)), report=report).module()
    assert (len(report.fused), report.passed_over) == (1, [])
    calls = reaxis.stats().one_shot_calls
    found, expected = module(x), function(x)
    assert reaxis.stats().one_shot_calls == calls + 1
    assert_same(found, expected)
    assert torch.equal(*(torch.autograd.grad(y.sum(), x)[0] for y in (found, expected)))


def draw_step(random):
    a, b, n = random.randrange(3), random.randrange(3), random.randrange(1, 4)
    return random.choice(
        [
            lambda x: x.transpose(a, b),
            lambda x: x.narrow(a, 1, x.shape[a] - 1),
            lambda x: x.flip(a),
            lambda x: x.roll(n, a),
            lambda x: x.contiguous(),
            lambda x: x.clone(),
            lambda x: x.reshape(x.shape[::-1]),
            lambda x: x.repeat_interleave(n, a),
            lambda x: x.double(),
            lambda x: x.add_(n),
            lambda x: x + n,
            lambda x: functional.pad(x, (a, 0, 0, b)),
        ]
    )


def test_random_graphs_that_share_and_write_their_tensors():
    random, report = Random(17), rt.Report()
    for _ in range(60):
        steps = [(random.choice([-1, -1, -1, 0, -2]), draw_step(random)) for _ in range(7)]

        def function(x, steps=steps):
            tensors = [x, x]
            for index, step in steps:
                tensors.append(step(tensors[index]))
            return tensors[-1], tensors[4]

        fused = rt.fuse(
            make_fx(Module(function), tracing_mode="fake")(sample(12, 14, 16)), report=report
        )
        ours, theirs = sample(12, 14, 16), sample(12, 14, 16)
        for found, expected in zip((*fused(ours), ours), (*function(theirs), theirs), strict=True):
            assert_same(found, expected)
    assert min(map(len, (report.fused, report.passed_over, report.dropped))) > 5


def test_one_graph_serves_every_shape():
    torch.compiler.reset()
    counter = CompileCounterWithBackend("reaxis")
    compiled = torch.compile(lambda x: windows(x) + 1, backend=counter, dynamic=True)
    for shape in (2, 16, 20, 32), (3, 24, 12, 32):
        x, calls = sample(*shape).requires_grad_(), reaxis.stats().one_shot_calls
        found = compiled(x)
        assert torch.equal(found, windows(x) + 1)
        assert torch.equal(torch.autograd.grad(found, x, found)[0], x + 1)
        assert reaxis.stats().one_shot_calls == calls + 2
    assert counter.frame_count == 1


def test_the_report_says_why_a_copy_stays():
    def function(x):
        kept = functional.dropout(x.relu(), training=False)
        return x.clone(), x[:2, :3].flip(0), x.to(torch.int8), kept.sin()

    compiled, report = compile_with_report(function)
    x = sample(64, 64)
    torch.testing.assert_close(compiled(x), function(x), rtol=0, atol=0)
    assert (report.fused, len(report.dropped)) == ([], 1)
    for reason in "moves nothing", "under 4096 bytes", "rules of its own":
        assert reason in str(report)


def test_a_small_model_trains_as_in_eager_mode():
    def model():
        torch.manual_seed(0)
        layers = [nn.ReflectionPad2d(1), nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(True)]
        return nn.Sequential(*layers, nn.ChannelShuffle(2), nn.PixelShuffle(2))

    ours, theirs, x = model(), model(), sample(2, 3, 16, 16)
    compiled, report = compile_with_report(ours)
    for function in compiled, theirs:
        function(x).square().mean().backward()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=0)
    for found, expected in zip(ours.parameters(), theirs.parameters(), strict=True):
        assert torch.equal(found.grad, expected.grad)
    assert {chain.graph for chain in report.fused} == {"forward", "backward"}


def test_any_module_is_fused_for_its_example():
    x = sample(2, 16, 16, 32)
    traced = torch.fx.symbolic_trace(Module(CHAINS["contiguous"]))
    with pytest.raises(TypeError, match="example_inputs"):
        rt.fuse(traced)
    fused = rt.fuse(traced, [x])
    assert "reaxis" in fused.code
    assert_same(fused(x), traced(x))


def test_the_back_end_needs_no_import():
    script = (
        "import torch; x = torch.rand(64, 64);"
        "assert torch.equal(torch.compile(lambda x: x.T.contiguous(), backend='reaxis')(x), x.T);"
        "import reaxis; assert reaxis.stats().one_shot_calls == 1"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_as_a_pass_inside_inductor():
    torch.compiler.reset()
    options = {"post_grad_custom_pre_pass": rt.fuse}
    x, calls = sample(2, 16, 16, 32), reaxis.stats().one_shot_calls
    assert_same(torch.compile(CHAINS["flip"], options=options)(x), CHAINS["flip"](x))
    assert reaxis.stats().one_shot_calls == calls + 1
