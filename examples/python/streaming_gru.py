"""Trains a GRU to follow a sound's envelope, and proves it for a stream of any length."""

import math
import sys

import torch

import satlin
from satlin.torch import gain_bits

ERROR, BITS = 0.001, 20


def sounds(count: int, steps: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Tones that swell and fade, with their envelopes."""
    time, (swell, pitch, phase) = torch.arange(steps)[:, None], torch.rand(3, count, 1, 1)
    envelope = 0.5 + 0.45 * torch.sin(time * swell / 20 + 7 * phase)
    return envelope * torch.sin(time * (1 + pitch)), envelope


class Follower(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gru = torch.nn.GRU(1, 8, batch_first=True)
        self.head = torch.nn.Linear(8, 1)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.head(self.gru(rows)[0])


torch.manual_seed(0)
model = Follower()
model.gru.weight_hh_l0.data *= 0.05
optimiser = torch.optim.Adam(model.parameters(), lr=0.03)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 300)
for _ in range(300):
    rows, envelopes = sounds(32, 40)
    loss = (model(rows) - envelopes)[:, 8:].square().mean().sqrt()
    width = gain_bits(model, (-1, 1), None) - math.log2(ERROR)
    optimiser.zero_grad()
    (loss + 0.01 * (width - BITS).relu()).backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimiser.step()
    schedule.step()

follower = satlin.compile(model, error=ERROR, input_range=(-1, 1))
print(follower)
assert "ticks" not in follower.conditions
print(f"It takes {follower.widest_fraction_bits} fraction bits; training expected {width:.1f}.")

rows, envelopes = sounds(1, 4096)
stream = follower.stream()
followed = torch.cat([torch.tensor(stream(block)) for block in rows[0].split(256)])
assert (followed - model(rows)[0]).abs().max() <= follower.error_bound
miss = (followed - envelopes[0]).square().mean().sqrt()
print(f"It follows a new envelope to {miss:.3f} RMS; its own spread is {envelopes.std():.3f}.")

# Given a file's name, it also saves the model for the command, as examples/follower.onnx was saved.
if len(sys.argv) > 1:
    torch.onnx.export(
        model,
        (rows[:, :4],),
        sys.argv[1],
        input_names=["x"],
        output_names=["envelope"],
        dynamic_axes={"x": {1: "time"}},
    )
