import copy
import math
import runpy
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pytest
import torch
from places import EXAMPLES, python_in
from torch import Tensor, nn

import satlin
from satlin.torch import gain_bits

ERROR = 0.01
pytestmark = pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")


class Reader(nn.Module):
    def __init__(self, cell: Callable[..., nn.Module], scale: float = 1, **options: Any) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.head = nn.Linear(8, 3)
        self.layer = cell(4, 8, batch_first=True, **options)
        for name, weight in self.layer.named_parameters():
            weight.data *= scale if "weight_hh" in name else 1

    def forward(self, rows: Tensor) -> Tensor:
        states, _ = self.layer(rows)
        return self.head(states[:, -1])


class Convolved(nn.Module):
    """Its recurrent layer takes time first, though the module does not."""

    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.front = nn.Sequential(nn.Conv1d(4, 6, 3, groups=2), nn.BatchNorm1d(6), nn.ReLU(True))
        self.layer = nn.LSTM(6, 8)
        self.layer.weight_hh_l0.data *= 0.2
        self.head = nn.Sequential(nn.Dropout(), nn.Linear(8, 5), nn.Tanh(), nn.Linear(5, 2))

    def forward(self, rows: Tensor) -> Tensor:
        features = self.front(((rows - 0.25) / 2).transpose(1, 2))
        _, (last, _) = self.layer(features.permute(2, 0, 1))
        return self.head(last[-1])


class Adjusted(Reader):
    def __init__(self, adjust: Callable[[Tensor, Tensor], Any]) -> None:
        super().__init__(nn.GRU, 0.2)
        self.adjust = adjust

    def forward(self, rows: Tensor) -> Any:
        return self.adjust(rows, self.head(self.layer(rows)[0]))


class Streaming(Reader):
    def forward(self, rows: Tensor, state: Tensor) -> Any:  # type: ignore[override]
        states, state = self.layer(rows, state)
        return self.head(states), state


class Looped(nn.Module):
    """A Reader's layers as cells, in a loop over the steps."""

    def __init__(self, reader: Reader, cell: type[nn.Module], leak: float = 0) -> None:
        super().__init__()
        self.cells = nn.ModuleList(cell(own[0].shape[1], 8) for own in reader.layer.all_weights)
        for each, own in zip(self.cells, reader.layer.all_weights):
            each.weight_ih, each.weight_hh, each.bias_ih, each.bias_hh = own
        self.head, self.leak = reader.head, leak

    def forward(self, rows: Tensor) -> Tensor:
        states: list[Any] = [None] * len(self.cells)
        for row in rows.unbind(1):
            for i, cell in enumerate(self.cells):
                states[i] = cell(row, states[i])
                row = states[i][0] if isinstance(cell, nn.LSTMCell) else states[i]
                if self.leak:
                    states[i] = row + self.leak
        return self.head(row)


def test_a_loop_of_cells_gains_what_the_layer_does() -> None:
    for layer, cell in ((nn.GRU, nn.GRUCell), (nn.LSTM, nn.LSTMCell), (nn.RNN, nn.RNNCell)):
        reader = Reader(layer, num_layers=2)
        bits = [gain_bits(model, (-1, 1), 8) for model in (reader, Looped(reader, cell))]
        slopes = [torch.autograd.grad(each, reader.layer.weight_hh_l0)[0] for each in bits]
        assert torch.allclose(*bits) and torch.allclose(*slopes)
    with pytest.raises(ValueError, match="its own result"):
        gain_bits(Looped(Reader(nn.GRU), nn.GRUCell, leak=1), (-1, 1), 8)


def test_a_module_that_depends_on_its_length_takes_no_shorter_sequence() -> None:
    rows = torch.rand(3, 5, 4)
    for adjust in (
        lambda rows, scores: scores.sum(1) / rows.size(1),
        lambda rows, scores: scores[:, -1] / len(rows[0]),
        lambda rows, scores: scores[:, 4],
        lambda rows, scores: scores[:, -1] / rows.size(1),
        lambda rows, scores: scores[:, -1] / (len(rows[0]) // 2 + 1),
        lambda rows, scores: scores[:, -1] / min(len(rows[0]), 4),
        lambda rows, scores: scores / len(rows[0]),
    ):
        model = Adjusted(adjust)
        for example in (None, rows[:1]):
            proved = satlin.compile(model, error=ERROR, ticks=5, example=example)
            assert abs(proved(rows) - model(rows).detach().numpy()).max() <= ERROR
            with pytest.raises(satlin.InputError, match="sequences of 5 rows"):
                proved(rows[:, :3])
    assert satlin.compile(Reader(nn.GRU), error=ERROR, ticks=5)(rows[:, :3]).shape == (3, 3)
    plain = satlin.compile(Reader(nn.GRU, 0.2), error=ERROR, ticks=9, example=rows[:1])
    assert plain(rows[:, :3]).shape == (3, 3)


def test_spare_precision_keeps_new_data_from_saturating() -> None:
    tested = satlin.compile(Reader(nn.GRU), error=ERROR, calibrate=torch.randn(16, 20, 4))
    assert tested.widest_fraction_bits == 15
    assert tested.run(torch.randn(200, 20, 4)).saturated_rows == 0


def test_gain_bits_predicts_the_proved_width_within_3_bits() -> None:
    cases: list[tuple[nn.Module, int | None]] = [
        (Reader(nn.GRU), 8),
        (Reader(nn.LSTM), 6),
        (Reader(nn.RNN), 20),
        (Reader(nn.RNN, nonlinearity="relu", bias=False), 8),
        (Reader(nn.GRU, 0.2, num_layers=2), 100),
        (Reader(nn.LSTM, 0.05), 100),
        (Reader(nn.GRU, 0.2), None),
        (Reader(nn.LSTM, 0.1), None),
        (Reader(nn.RNN, 0.5, num_layers=2), None),
        (Reader(nn.GRU, num_layers=2), 6),
        (nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2)), 10),
        (Convolved(), 12),
    ]
    for model, steps in cases:
        predicted = float(gain_bits(model, (-1, 1), steps).detach()) - math.log2(ERROR)
        proved = satlin.compile(model, error=ERROR, input_range=(-1, 1), ticks=steps)
        assert abs(predicted - proved.widest_fraction_bits) <= 3, (model, steps)
        assert all(layer.training for layer in model.modules())
        rows = 2 * torch.rand(5, steps or 300, 4) - 1
        expected = model.eval().double()(rows.double()).detach().numpy()
        assert proved.guarantee == "proved" and proved(rows).shape == expected.shape
        assert abs(proved(rows) - expected).max() <= proved.error_bound


def test_its_gradient_is_that_of_its_value() -> None:
    for cell in (nn.GRU, nn.LSTM):
        model = Reader(cell, 0.3).double()
        gain_bits(model, (-1, 1), 500).backward()
        for weight in (model.layer.weight_hh_l0, model.layer.weight_ih_l0, model.head.weight):
            slope, kept = (weight.grad * weight).sum(), weight.data
            ends = []
            for scale in (0.999, 1.001):
                weight.data = kept * scale
                ends.append(gain_bits(model, (-1, 1), 500))
            weight.data = kept
            assert abs((ends[1] - ends[0]) / 0.002 - slope) < 0.02 * abs(slope)


def test_a_gain_past_all_floats_still_guides() -> None:
    for cell in (nn.RNN, partial(nn.RNN, nonlinearity="relu"), nn.GRU, nn.LSTM):
        model = Reader(cell, 4, num_layers=2)
        for steps, least in ((5000, 2000), (None, 32)):
            model.zero_grad()
            bits = gain_bits(model, [(-1, 1)] * 4, steps)
            bits.backward()
            assert bits.shape == () and least < bits < math.inf
            slopes = model.layer.weight_hh_l0.grad, model.layer.weight_hh_l1.grad
            assert 0.01 < sum(slope.norm() for slope in slopes) < math.inf


def test_a_head_of_zeros_has_a_gradient() -> None:
    model = Reader(nn.GRU)
    model.head.weight.data *= 0
    gain_bits(model, (-1, 1), 8).backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


def test_an_operation_in_place_counts() -> None:
    in_place = Adjusted(lambda rows, scores: (scores.mul_(64), scores)[1])
    plain = Adjusted(lambda rows, scores: scores * 64)
    assert gain_bits(in_place, (0, 1), 8) == gain_bits(plain, (0, 1), 8)


def test_a_module_that_its_trace_would_change_is_refused() -> None:
    faults: dict[str, Callable[[Tensor, Tensor], Any]] = {
        "'bool'": lambda rows, scores: -scores if rows.max() > 5 else scores,
        "'item'": lambda rows, scores: scores - scores.mean().item(),
        "`ticks`": lambda rows, scores: scores / len(rows[0]),
        "another length": lambda rows, scores: scores / min(len(rows[0]), 4),
    }
    for message, adjust in faults.items():
        with pytest.raises(satlin.InputError, match=message):
            satlin.compile(Adjusted(adjust), error=ERROR)
    for adjust in (faults["`ticks`"], lambda rows, scores: scores if rows.size(2) == 4 else None):
        model, rows = Adjusted(adjust), torch.rand(3, 5, 4)
        outputs = satlin.compile(model, error=ERROR, ticks=5)(rows)
        assert abs(outputs - model(rows).detach().numpy()).max() <= ERROR


def test_it_leaves_the_module_and_the_random_numbers_alone() -> None:
    model = Convolved()
    before, seed = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    gain_bits(model, (-1, 1), 12)
    assert all(before[name].equal(value) for name, value in model.state_dict().items())
    assert seed.equal(torch.get_rng_state())


def test_it_refuses_what_it_cannot_bound() -> None:
    normalised = nn.Sequential(nn.Linear(4, 4), nn.LayerNorm(4))
    faults = {
        "layer_norm": (normalised, (0, 1), 8),
        "bidirectional": (nn.GRU(4, 4, bidirectional=True), (0, 1), 8),
        "projected": (nn.LSTM(4, 4, proj_size=2), (0, 1), 8),
        "'add'": (Adjusted(lambda rows, scores: scores.add(scores, alpha=9)), (0, 1), 8),
        "low, high": (Reader(nn.GRU), (0, math.inf), 8),
        "one such pair": (Reader(nn.GRU), [(0, 1)] * 3, 8),
        "at least 1": (Reader(nn.GRU), (0, 1), 0),
        "`example`": (Streaming(nn.GRU), (0, 1), 8),
    }
    for message, arguments in faults.items():
        with pytest.raises(ValueError, match=message):
            gain_bits(*arguments)


def test_a_state_as_input_and_a_bare_layer_run_for_ever() -> None:
    model, rows = Streaming(nn.GRU, 0.2), torch.rand(1, 200, 4)
    example = (torch.zeros(1, 1, 4), torch.zeros(1, 1, 8))
    assert gain_bits(model, (0, 1), None, example=example) < 12
    for source, given, expected in (
        (model, example, model(rows, example[1])[0]),
        (model.layer, None, model.layer(rows)[0]),
    ):
        proved = satlin.compile(source, error=ERROR, example=given)
        assert "ticks" not in proved.conditions
        assert abs(proved(rows) - expected.detach().numpy()).max() <= proved.error_bound


def test_a_traced_module_is_read_as_its_source_is() -> None:
    model, rows = Reader(nn.GRU, 0.2), torch.rand(1, 5, 4)
    traced = satlin.compile(torch.jit.trace(model, rows), error=ERROR, example=rows)
    assert abs(traced(rows) - model(rows).detach().numpy()).max() <= traced.error_bound


def test_an_optional_state_is_no_output() -> None:
    class Optional(Streaming):
        def forward(self, rows: Tensor, state: Tensor | None = None) -> Any:
            return super().forward(rows, state)

    assert satlin.compile(Optional(nn.GRU, 0.2), error=ERROR)(torch.rand(9, 4)).shape == (9, 3)


def test_a_plain_long_model_is_refused_and_can_be_calibrated() -> None:
    model, rows = Reader(nn.LSTM, 2), torch.rand(40, 100, 4)
    with pytest.raises(satlin.UnmetError) as unmet:
        satlin.compile(model, error=ERROR, ticks=100)
    assert "calibrate" in unmet.value.advice
    tested = satlin.compile(model, error=ERROR, calibrate=rows)
    assert tested.guarantee == "tested"
    assert abs(tested(rows) - model(rows).detach().numpy()).max() <= ERROR


def test_the_gru_example_goes_from_training_to_a_board() -> None:
    made = runpy.run_path(str(EXAMPLES / "python/gru_to_board.py"))
    assert made["listener"].guarantee == "proved"
    assert abs(made["listener"].widest_fraction_bits - made["width"]) <= 3
    assert (made["scores"].argmax(1) == made["labels"].numpy()).mean() > 0.9


def test_the_streaming_example_is_proved_for_ever(monkeypatch: Any) -> None:
    # It saves its model in the file that its argument names, which would be one of pytest's.
    monkeypatch.setattr("sys.argv", ["streaming_gru.py"])
    made = runpy.run_path(str(EXAMPLES / "python/streaming_gru.py"))
    assert abs(made["follower"].widest_fraction_bits - made["width"]) <= 3 and made["miss"] < 0.1


def test_the_tutorial_runs_and_its_training_is_the_example(tmp_path: Path, monkeypatch: Any) -> None:
    monkeypatch.chdir(tmp_path)
    first, second, *training = python_in("pytorch.md")
    made: dict[str, Any] = {}
    exec(first + second, made)
    assert made["fixed"].guarantee == "tested" and "gru.h_0" in made["fixed"].widths
    example = (EXAMPLES / "python/gru_to_board.py").read_text()
    assert training and all(line in example for block in training for line in block.splitlines())
