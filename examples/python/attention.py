"""Trains one attention block twice, with PyTorch's own layout changes and with Reaxis's.

Both move the same bits, forwards and backwards, so the two losses agree at every step.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

import reaxis.torch

BATCH, TOKENS, HEADS, WIDTH, STEPS = 16, 24, 4, 64, 60


def attend_with_pytorch(qkv: Tensor) -> Tensor:
    q, k, v = qkv.view(BATCH, TOKENS, 3, HEADS, -1).permute(2, 0, 3, 1, 4).contiguous().unbind()
    weights = torch.softmax(q @ k.transpose(-1, -2).contiguous() / k.shape[-1] ** 0.5, -1)
    return (weights @ v).transpose(1, 2).contiguous().view(BATCH, TOKENS, WIDTH)


def attend_with_reaxis(qkv: Tensor) -> Tensor:
    q, k, v = reaxis.torch.rearrange(qkv, "b t (three h d) -> three b h t d", three=3, h=HEADS)
    weights = torch.softmax(q @ reaxis.torch.transpose(k, -1, -2) / k.shape[-1] ** 0.5, -1)
    return reaxis.torch.rearrange(weights @ v, "b h t d -> b t (h d)")


def train(attend: Callable[[Tensor], Tensor]) -> list[float]:
    """Teaches the block to reverse a sequence, which it can only do by attending."""
    torch.manual_seed(0)
    symbols, positions = nn.Embedding(10, WIDTH), nn.Embedding(TOKENS, WIDTH)
    project, classify = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, 10)
    layers = nn.ModuleList([symbols, positions, project, classify])
    optimiser = torch.optim.Adam(layers.parameters(), lr=0.01)

    losses = []
    for _ in range(STEPS):
        sequences = torch.randint(10, (BATCH, TOKENS))
        logits = classify(attend(project(symbols(sequences) + positions.weight)))
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), sequences.flip(1).flatten())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    stock, ours = train(attend_with_pytorch), train(attend_with_reaxis)
    print("step   PyTorch    Reaxis")
    for step in range(0, STEPS, 10):
        print(f"{step:4} {stock[step]:9.6f} {ours[step]:9.6f}")
    torch.testing.assert_close(ours, stock, rtol=1e-5, atol=0)
    assert ours[-1] < ours[0] / 2, "the block did not learn"
    print(f"The losses agree at all {STEPS} steps.")


if __name__ == "__main__":
    main()
