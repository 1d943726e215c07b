"""Bounds for recurrent layers, at a cost that hardly grows with the horizon."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ._bounds import PRODUCT_NOISE, SIGMOID_NOISE, SUM_NOISE, TANH_NOISE
from ._bounds import Bounds, linear, sigmoid_slope, tanh_slope

# A state's box is narrowed this often, starting from its cell's limits.
NARROWINGS = 1
# A gate's worse end is chosen anew for this many steps, and then kept.
CHOSEN_STEPS = 24
# The most steps^2 units^3 for which the analysis uses zonotopes.
ZONOTOPE_WORK = 1.6e7
ZONOTOPE_STEPS = 10
LARGEST_ERROR = 2.0**200


class Weights(NamedTuple):
    """Of one recurrent layer. `inputs` is what its input adds to each gate's sum."""

    inputs: Bounds
    recurrent: Tensor
    bias: Tensor | float

    def from_state(self, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
        centre = self.recurrent @ ((low + high) / 2) + self.bias
        radius = self.recurrent.abs() @ ((high - low) / 2)
        return centre - radius, centre + radius


def geometric_sum(leak: Tensor, steps: int) -> Tensor:
    """The sum of (1 - leak)^t over the steps."""
    leak = leak.clamp(1e-12, 1 - 1e-12)
    return -torch.expm1(steps * torch.log1p(-leak)) / leak


def gated(low: Tensor, high: Tensor, shut: Tensor, opened: Tensor) -> tuple[Tensor, Tensor]:
    """An interval times a gate's, which is not negative."""
    return torch.minimum(low * shut, low * opened), torch.maximum(high * shut, high * opened)


class Recurrence:
    """Takes errors through recurrent layers, over a horizon.

    Each layer first gets a box that its state never leaves. On that box a step's errors are linear
    in those of the last step, with a matrix that is not negative. Its last column is the noise.
    """

    def __init__(self, steps: int) -> None:
        self.steps = steps
        # Errors too large for doubles are scaled down by this many bits.
        self.dropped_bits = 0.0
        # The factor by which the errors of the layers below grow in the last step.
        self.growth: Tensor | None = None
        # By a cell's recurrent weights: the bounds of its input, and those of its states.
        self.cells: dict[int, tuple[Bounds | None, list[Bounds]]] = {}

    def layers(
        self, cell: str, x: Bounds, parameters: list[Tensor], has_bias: bool, time_axis: int
    ) -> list[Bounds]:
        """The results of PyTorch's function of that name: the outputs, and then the last states."""
        shape = x.low.shape[:2]
        each = 4 if has_bias else 2
        states = []
        self.growth = None
        for first in range(0, len(parameters), each):
            states.append(self.layer(cell, x, *parameters[first : first + each]))
            x = states[-1][0]
        batch = shape[1 - time_axis]
        return [Bounds(*(part.expand(*shape, -1) for part in x))] + [
            Bounds(*(torch.stack(parts)[:, None].expand(-1, batch, -1) for parts in zip(*kind)))
            for kind in zip(*states)
        ]

    def step(self, cell: str, x: Bounds, old: list[Bounds], parameters: Any) -> list[Bounds]:
        """One call of a cell in a loop. Its first call is bounded as a whole layer is, and those
        bounds serve each later call whose input is no larger. `old` has the states that are not
        constants.
        """
        known, states = self.cells.get(id(parameters[1]), (None, []))
        if len(old) > len(states) or not all(map(Bounds.holds, states, old)):
            raise ValueError("gain_bits needs a cell's state to be its own result of the last step")
        if known is None or not known.holds(x):
            if not any(x is below[0] for _, below in self.cells.values()):
                self.growth = None
            rows = self.layer(cell, x, *parameters)
            states = [Bounds(*(part.expand(len(x.low), -1) for part in row)) for row in rows]
            self.cells[id(parameters[1])] = x, states
        return states

    def layer(
        self, cell: str, x: Bounds, inward: Tensor, recurrent: Tensor, *biases: Tensor | None
    ) -> list[Bounds]:
        """The bounds of each state over the horizon, if every row of the input is within `x`."""
        low, high, error = (part.reshape(-1, part.shape[-1]) for part in x)
        x = Bounds(low.amin(0), high.amax(0), error.amax(0))
        first, second = [bias for bias in biases if bias is not None] or (0.0, 0.0)
        sums = linear(x, inward, torch.nn.functional.linear)
        sums = Bounds(sums.low + first, sums.high + first, sums.error)
        weights = Weights(sums, recurrent.double(), second)
        if cell == "lstm":
            return self.lstm(weights)
        return [self.gru(weights) if cell == "gru" else self.rnn(weights, cell == "rnn_relu")]

    def passed(self, recurrent: Tensor) -> Tensor:
        """How much of each state's error reaches each sum.

        Intervals give the weights' magnitudes. Zonotopes and ellipsoids see errors cancel, and gain
        about the ratio of two spectral norms. The analysis can afford them for a plain RNN, and
        over a short horizon, where a gated layer gains less with each step.
        """
        size, units = recurrent.abs(), recurrent.shape[1]
        is_gated = len(recurrent) > units
        if is_gated and self.steps**2 * units**3 > ZONOTOPE_WORK:
            return size
        share = min(1, math.sqrt(ZONOTOPE_STEPS / self.steps)) if is_gated else 1
        # The ratio is no bound, and training would exploit its gradient.
        gates = torch.stack([recurrent, size]).detach().view(-1, units, units)
        power = gates @ gates.mT
        for _ in range(2):
            power = power @ power
        signed, unsigned = (power.square().sum((1, 2)) + 1e-300).chunk(2)
        return size * ((signed / unsigned) ** (share / 16)).repeat_interleave(units)[:, None]

    def rnn(self, weights: Weights, is_relu: bool) -> Bounds:
        x, size = weights.inputs, self.passed(weights.recurrent)
        if is_relu:
            drive = (x.high + weights.bias).relu()
            high, _ = self._repeat(
                torch.column_stack([weights.recurrent.relu(), drive]), self.steps
            )
            low, slope, noise = torch.zeros_like(high), torch.ones_like(high), SUM_NOISE * high
        else:
            low, high = -torch.ones_like(size[0]), torch.ones_like(size[0])
            for _ in range(NARROWINGS + 1):
                lows, highs = weights.from_state(low.clamp(max=0), high.clamp(min=0))
                lows, highs = lows + x.low, highs + x.high
                low, high = lows.tanh(), highs.tanh()
            slope, noise = tanh_slope(lows, highs), TANH_NOISE
        step = torch.column_stack([slope[:, None] * size, slope * x.error + noise])
        return Bounds(low, high, self._errors(step))

    def gru(self, weights: Weights) -> Bounds:
        x, units = weights.inputs, weights.recurrent.shape[1]
        gates = 2 * units
        low, high = -torch.ones_like(x.low[:units]), torch.ones_like(x.low[:units])
        for _ in range(NARROWINGS + 1):
            lows, highs = weights.from_state(low, high)
            gate_lows, gate_highs = (lows + x.low)[:gates], (highs + x.high)[:gates]
            r_low, z_low = gate_lows.sigmoid().chunk(2)
            r_high, z_high = gate_highs.sigmoid().chunk(2)
            held_low, held_high = lows[gates:], highs[gates:]
            sum_low, sum_high = gated(held_low, held_high, r_low, r_high)
            sum_low, sum_high = sum_low + x.low[gates:], sum_high + x.high[gates:]
            new_low, new_high = sum_low.tanh(), sum_high.tanh()
            reach = 1 - z_low**self.steps
            low, high = reach * new_low.clamp(max=0), reach * new_high.clamp(min=0)

        sums = torch.column_stack([self.passed(weights.recurrent), x.error])
        noise = torch.eye(units + 1, dtype=sums.dtype, device=sums.device)
        kept, noise = noise[:units], noise[units]
        slopes = sigmoid_slope(gate_lows, gate_highs)
        r, z = (slopes[:, None] * sums[:gates] + SIGMOID_NOISE * noise).chunk(2)
        held = torch.maximum(-held_low, held_high)[:, None]
        held_noise = (SUM_NOISE + PRODUCT_NOISE) * (held_high - held_low)[:, None] * noise
        through_reset = r_high[:, None] * (1 - noise) + noise
        new = through_reset * sums[gates:] + held * r + held_noise
        new = tanh_slope(sum_low, sum_high)[:, None] * new + TANH_NOISE * noise
        gap = torch.maximum(high - new_low, new_high - low)[:, None]
        rest = gap * z + 2 * (SUM_NOISE + 2 * PRODUCT_NOISE) * noise
        ends = torch.stack([z_low, z_high])[:, :, None]
        return Bounds(low, high, self._errors(new + rest + ends * (kept - new)))

    def lstm(self, weights: Weights) -> list[Bounds]:
        """The bounds of the output and of the cell."""
        x, units = weights.inputs, weights.recurrent.shape[1]
        low, high = -torch.ones_like(x.low[:units]), torch.ones_like(x.low[:units])
        for _ in range(NARROWINGS + 1):
            lows, highs = weights.from_state(low, high)
            lows, highs = (lows + x.low).view(4, units), (highs + x.high).view(4, units)
            i_high, f_high, _, o_high = highs.sigmoid()
            g_low, g_high = lows[2].tanh(), highs[2].tanh()
            reach = i_high * geometric_sum(torch.sigmoid(-highs[1]), self.steps)
            cell_low, cell_high = reach * g_low.clamp(max=0), reach * g_high.clamp(min=0)
            low, high = o_high * cell_low.tanh(), o_high * cell_high.tanh()

        # The state's errors are those of the output, and then those of the cell.
        size = self.passed(weights.recurrent)
        sums = torch.column_stack([size, torch.zeros_like(size), x.error]).view(4, units, -1)
        noise = torch.eye(2 * units + 1, dtype=sums.dtype, device=sums.device)
        kept, noise = noise[units:-1], noise[-1]
        i, f, _, o = sigmoid_slope(lows, highs)[:, :, None] * sums + SIGMOID_NOISE * noise
        g = tanh_slope(lows[2], highs[2])[:, None] * sums[2] + TANH_NOISE * noise
        held = torch.maximum(-cell_low, cell_high)[:, None]
        cell_noise = (SUM_NOISE + PRODUCT_NOISE) * (cell_high - cell_low) + 2 * PRODUCT_NOISE
        cell = f_high[:, None] * kept + held * f + cell_noise[:, None] * noise
        cell = cell + i_high[:, None] * g + torch.maximum(-g_low, g_high)[:, None] * i
        output = o_high[:, None] * (cell + TANH_NOISE * noise) + held.tanh() * o
        output = output + 2 * (SUM_NOISE + PRODUCT_NOISE) * noise
        errors = self._errors(torch.cat([output, cell]))
        return [Bounds(low, high, errors[:units]), Bounds(cell_low, cell_high, errors[units:])]

    def _errors(self, step: Tensor) -> Tensor:
        """At the horizon. If `step` is two matrices, each row takes the worse."""
        if self.growth is not None:
            # The input's error is that of the last step, and earlier ones were so much smaller.
            step = torch.cat([step[..., :-1] / self.growth, step[..., -1:]], -1)
        start, chosen_steps = None, 0
        if step.dim() == 3:
            matrices, noise = step[:, :, :-1].flatten(0, 1), step[:, :, -1].flatten()
            chosen_steps = min(self.steps, CHOSEN_STEPS)
            start, worse = noise.view(2, -1).max(0)
            for _ in range(chosen_steps - 1):
                start, worse = torch.addmv(noise, matrices, start).view(2, -1).max(0)
            step = torch.where(worse[:, None] == 0, *step)
        errors, one = self._repeat(step, self.steps - chosen_steps, start)
        after = step @ torch.cat([errors, one])
        growth = (after.max() / errors.max().clamp(min=1 / LARGEST_ERROR)).clamp(min=1)
        self.growth = growth if self.growth is None else growth * self.growth
        return errors

    def _repeat(
        self, step: Tensor, steps: int, start: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Applies an affine step again and again, by squaring it. Also gives the scaled 1."""
        one = torch.eye(len(step) + 1, dtype=step.dtype, device=step.device)[-1]
        # Noise from a layer below may be so large that the rest would vanish in scaling down.
        unit = max(1.0, float(step.detach()[:, -1].max()))
        step = torch.column_stack([step[:, :-1], step[:, -1] / unit])
        power, power_bits = torch.vstack([step, one]), 0.0
        errors = unit * one if start is None else torch.cat([start, unit * one[-1:]])
        while steps:
            if steps % 2:
                errors, bits = scaled_down(power @ errors)
                self.dropped_bits += bits + power_bits
            steps //= 2
            if steps:
                power, bits = scaled_down(power @ power)
                power_bits = 2 * power_bits + bits
        return errors[:-1], errors[-1:] / unit


def scaled_down(values: Tensor) -> tuple[Tensor, float]:
    excess = float(values.detach().max()) / LARGEST_ERROR
    return (values / excess, math.log2(excess)) if excess > 1 else (values, 0.0)
