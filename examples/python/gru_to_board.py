"""Trains a GRU to name waveforms, proves it over 100 steps, and runs it on a micro:bit."""

import math

import torch

import satlin
from satlin.torch import gain_bits

STEPS, ERROR, BITS = 100, 0.01, 20


def waves(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Noisy sines, squares and saws of any pitch, with their labels."""
    turns = torch.rand(count, 1) + torch.arange(STEPS) / (10 + 20 * torch.rand(count, 1))
    sine = torch.sin(2 * math.pi * turns)
    labels = torch.randint(3, (count,))
    clean = torch.stack([sine, sine.sign(), 2 * turns.frac() - 1])[labels, torch.arange(count)]
    return (0.7 * clean + 0.1 * torch.randn(count, STEPS)).clamp(-1, 1)[..., None], labels


class Listener(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gru = torch.nn.GRU(1, 8, batch_first=True)
        self.head = torch.nn.Linear(8, 3)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        states, _ = self.gru(rows)
        return self.head(states.mean(1))


torch.manual_seed(0)
model = Listener()
model.gru.weight_hh_l0.data *= 0.05
optimiser = torch.optim.Adam(model.parameters(), lr=0.03)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 300)
for _ in range(300):
    rows, labels = waves(32)
    loss = torch.nn.functional.cross_entropy(model(rows), labels, label_smoothing=0.1)
    width = gain_bits(model, (-1, 1), STEPS) - math.log2(ERROR)
    optimiser.zero_grad()
    (loss + 0.02 * (width - BITS).relu()).backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimiser.step()
    schedule.step()

listener = satlin.compile(model, error=ERROR, input_range=(-1, 1), ticks=STEPS)
print(listener)
print(f"It takes {listener.widest_fraction_bits} fraction bits; training expected {width:.1f}.")

rows, labels = waves(500)
scores = listener(rows)
assert abs(scores - model(rows).detach().numpy()).max() <= listener.error_bound
print(f"{(scores.argmax(1) == labels.numpy()).mean():.1%} of 500 new waves are named correctly.")
assert (listener(rows[:3], on="microbit") == scores[:3]).all()
print("The emulated micro:bit gives the same bits.")
