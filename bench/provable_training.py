"""Trains GRUs with and without satlin.torch.gain_bits in the loss, and proves the former.

Usage: PYTHONPATH=build/python python3 bench/provable_training.py SHARED/models/gated [SEEDS]

It needs python3-sklearn, for the training digits' labels. Both kinds of model have the same layers,
loss, optimiser and steps. The recipe was chosen on other seeds, but on the same test sets.
"""

import csv
import math
import sys
import time
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy
import torch
from sklearn.datasets import load_digits

import satlin
from satlin.torch import gain_bits

ERROR = 0.01
SEEDS = range(int(sys.argv[2]) if len(sys.argv) > 2 else 5)


class Task(NamedTuple):
    model: str  # The corpus's model, which has the test labels and the ranges.
    units: int
    epochs: int
    batch: int
    scale: float = 1
    is_pooled: bool = False


TASKS = {
    "digits": Task("digits_gru32", 32, 40, 64),
    "vowels": Task("vowels_gru16", 16, 60, 54),
    "motions": Task("motions_lstm16", 20, 150, 40, scale=0.25, is_pooled=True),
    "motions, last state": Task("motions_lstm16", 20, 150, 40, scale=0.25),
}


class Data(NamedTuple):
    rows: torch.Tensor
    lengths: torch.Tensor
    labels: torch.Tensor


class Classifier(torch.nn.Module):
    def __init__(self, task: Task, data: Data) -> None:
        super().__init__()
        self.task = task
        self.gru = torch.nn.GRU(data.rows.shape[2], task.units, batch_first=True)
        self.head = torch.nn.Linear(task.units, int(data.labels.max()) + 1)

    def forward(self, rows: torch.Tensor, lengths: torch.Tensor | None = None) -> torch.Tensor:
        states, _ = self.gru(rows * self.task.scale)
        if self.task.is_pooled:
            return self.head(states.mean(1))
        if lengths is None:
            return self.head(states[:, -1])
        return self.head(states[torch.arange(len(rows)), lengths - 1])


def read_data(file: Path, labels: torch.Tensor) -> Data:
    table = numpy.loadtxt(file, delimiter=",", skiprows=1, dtype=numpy.float32)
    lengths = torch.tensor(table[:, 0]).unique_consecutive(return_counts=True)[1]
    sequences = torch.tensor(table[:, 1:]).split(lengths.tolist())
    rows = torch.nn.utils.rnn.pad_sequence(sequences, batch_first=True)
    return Data(rows, lengths, labels[: len(rows)])


def train(task: Task, data: Data, facts: dict[str, str], bits: float | None) -> Classifier:
    ranges = [[float(end) for end in pair.split(":")] for pair in facts["input_range"].split(",")]
    model = Classifier(task, data)
    if bits:
        model.gru.weight_hh_l0.data *= 0.05
    optimiser = torch.optim.Adam(model.parameters(), lr=0.03)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, task.epochs)
    step = 0
    for _ in range(task.epochs):
        for batch in torch.randperm(len(data.rows)).split(task.batch):
            scores = model(data.rows[batch], data.lengths[batch])
            loss = torch.nn.functional.cross_entropy(
                scores, data.labels[batch], label_smoothing=0.1
            )
            step += 1
            if bits and step % 2 == 0:
                width = gain_bits(model, ranges, int(facts["steps"])) - math.log2(ERROR)
                loss = loss + 0.04 * (width - bits).relu()
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
        schedule.step()
    return model


def study(folder: Path, name: str, task: Task) -> None:
    with open(folder / "models.tsv") as file:
        facts = next(
            row for row in csv.DictReader(file, delimiter="\t") if row["model"] == task.model
        )
    scores = numpy.loadtxt(folder / f"{task.model}_scores.csv", delimiter=",", skiprows=1)
    test = read_data(folder / f"{facts['data']}_test.csv", torch.tensor(scores[:, -1]).long())
    # The vowels come 30 to a speaker, and the motions in the order of their test set.
    labels = {"digits": torch.tensor(load_digits().target), "vowels": torch.arange(270) // 30}
    data = read_data(folder / f"{facts['data']}_train.csv", labels.get(facts["data"], test.labels))
    sequences = [rows[:length] for rows, length in zip(test.rows, test.lengths)]
    for bits in (None, 21, 15):
        right, widths, seconds = [], [], []
        for seed in SEEDS:
            torch.manual_seed(seed)
            start = time.process_time()
            model = train(task, data, facts, bits)
            seconds.append(time.process_time() - start)
            if bits:
                proved = satlin.compile(
                    model,
                    error=ERROR,
                    input_range=facts["input_range"],
                    input_bits=facts["input_bits"],
                    ticks=facts["steps"],
                )
                widths.append(proved.widest_fraction_bits)
                answers = torch.tensor(numpy.array(proved(sequences)))
            else:
                answers = model(test.rows, test.lengths)
            right.append(100 * float((answers.argmax(1) == test.labels).double().mean()))
        print(
            f"{name}, {f'aiming at {bits} bits' if bits else 'plain'}: {mean(right):.1f}% right "
            f"({min(right):.1f} to {max(right):.1f}), proved in {widths}, {mean(seconds):.2f} s",
            flush=True,
        )


if __name__ == "__main__":
    torch.set_num_threads(1)
    for named in TASKS.items():
        study(Path(sys.argv[1]), *named)
