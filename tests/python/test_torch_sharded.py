"""The operators on a DTensor, in two processes."""

import os

import torch
from torch.nn.functional import pad

import reaxis.torch as rt

# For a tensor of [4,5,8]. Each has what PyTorch does, and where each sharded axis ends up.
CASES = [
    (lambda x: rt.permute(x, (2, 0, 1)), lambda x: x.permute(2, 0, 1), (1, 2, 0)),
    (lambda x: rt.flip(x, [1]), lambda x: x.flip(1), (0, None, 2)),
    (lambda x: rt.roll(x, 1, 2), lambda x: x.roll(1, 2), (0, 1, None)),
    (lambda x: rt.narrow(x, 0, 1, 2), lambda x: x[1:3], (None, 1, 2)),
    (lambda x: rt.pad(x, (1, 2), value=3), lambda x: pad(x, (1, 2), value=3), (0, 1, None)),
    (lambda x: rt.repeat_interleave(x, 2, 0), lambda x: x.repeat_interleave(2, 0), (0, 1, 2)),
    (lambda x: rt.broadcast_to(x, (2, 4, 5, 8)), lambda x: x.expand(2, 4, 5, 8), (1, 2, 3)),
    (
        lambda x: rt.rearrange(x, "b t (h d) -> h (b t) d", h=4),
        lambda x: x.reshape(20, 4, 2).transpose(0, 1),
        (1, None, 0),
    ),
    (
        lambda x: rt.apply(x, "slice(1) scale([1,2,3,4,5], axis=0) transpose()"),
        lambda x: x[1].T * torch.arange(1, 6),
        (None, None, 0),
    ),
]


def check_rank(rank, store):
    from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
    from torch.distributed.tensor.debug import CommDebugMode

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    mesh = torch.distributed.init_device_mesh("cpu", (2,))
    whole = torch.arange(160.0).reshape(4, 5, 8).requires_grad_()
    for ours, theirs, places in CASES:
        expected = theirs(whole)
        for axis, place in enumerate(places):
            x = distribute_tensor(whole.detach(), mesh, [Shard(axis)]).requires_grad_()
            y = ours(x)
            assert y.placements == (Replicate() if place is None else Shard(place),)
            assert torch.equal(y.full_tensor(), expected)
            [grad] = torch.autograd.grad(y, x, y)
            [expected_grad] = torch.autograd.grad(expected, whole, expected, retain_graph=True)
            assert torch.equal(grad.full_tensor(), expected_grad)
            if place is not None:
                assert grad.placements == x.placements
                with CommDebugMode() as traffic:
                    ours(x)
                assert traffic.get_total_counts() == 0

    terms = DTensor.from_local(whole.detach() + rank, mesh, [Partial()])
    assert rt.flip(terms, [0]).placements == (Partial(),)
    for steps, expected in ("flip(0)", (2 * whole + 1).flip(0)), ("offset(1)", 2 * whole + 2):
        assert torch.equal(rt.apply(terms, steps).full_tensor(), expected)
    compiled = torch.compile(CASES[0][0], backend="reaxis", fullgraph=True)
    assert torch.equal(compiled(x).full_tensor(), whole.permute(2, 0, 1))
    torch.distributed.destroy_process_group()


def test_each_shard_moves_where_it_lies_if_its_axis_survives(tmp_path):
    torch.multiprocessing.spawn(check_rank, (tmp_path / "store",), nprocs=2)
