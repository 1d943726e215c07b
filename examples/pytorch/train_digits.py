"""Trains a recurrent net to read an 8x8 digit row by row, and exports it for satlin.

The data is the UCI optical digits set, by Alpaydin and Kaynak, which scikit-learn bundles.
Writes NAME.onnx, the signals NAME_train.csv and NAME_test.csv, and NAME_scores.csv, which has
PyTorch's scores for each test digit and its label.
"""

import argparse
import inspect
from pathlib import Path

import torch
from sklearn.datasets import load_digits

SIDE = 8
CLASSES = 10
HELD_OUT = 500
GATED_CELLS = {"gru": torch.nn.GRU, "lstm": torch.nn.LSTM}


class Reader(torch.nn.Module):
    def __init__(self, cell: str, units: int, nonlinearity: str) -> None:
        super().__init__()
        self.rnn = (
            torch.nn.RNN(SIDE, units, nonlinearity=nonlinearity, batch_first=True)
            if cell == "rnn"
            else GATED_CELLS[cell](SIDE, units, batch_first=True)
        )
        self.head = torch.nn.Linear(units, CLASSES)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        states, _ = self.rnn(rows)
        return self.head(states[:, -1])


def train(model: Reader, images: torch.Tensor, labels: torch.Tensor, epochs: int) -> None:
    # Weight decay keeps the recurrent gain low, and so the proved widths narrow.
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=0.001)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    for _ in range(epochs):
        for batch in torch.randperm(len(images)).split(64):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
            optimiser.step()
        schedule.step()


def export(model: Reader, example: torch.Tensor, path: str, torchscript: bool) -> None:
    # Releases that have only the TorchScript exporter do not know the keyword.
    has_choice = "dynamo" in inspect.signature(torch.onnx.export).parameters
    choice = {"dynamo": False} if torchscript and has_choice else {}
    torch.onnx.export(
        model, (example,), path, input_names=["rows"], output_names=["scores"], **choice
    )


def write_csv(path: str, header: list[str], rows: list[list[float]]) -> None:
    lines = [",".join(header)] + [",".join(f"{value:.7g}" for value in row) for row in rows]
    Path(path).write_text("\n".join(lines) + "\n")


def write_signal(path: str, images: torch.Tensor) -> None:
    """Each digit is a sequence, and each of its rows of pixels is a step."""
    rows = [[number, *row] for number, image in enumerate(images.tolist()) for row in image]
    write_csv(path, ["sequence"] + [f"rows_{i}" for i in range(SIDE)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the path of the files to write, without a suffix")
    parser.add_argument("--cell", choices=["rnn", *GATED_CELLS], default="rnn")
    parser.add_argument("--units", type=int, default=16)
    parser.add_argument("--nonlinearity", choices=["relu", "tanh"], default="relu", help="of rnn")
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument("--torchscript", action="store_true", help="export with dynamo=False")
    options = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)
    digits = load_digits()
    images = torch.tensor(digits.images / 16, dtype=torch.float32)  # so each pixel is k/16
    labels = torch.tensor(digits.target)
    model = Reader(options.cell, options.units, options.nonlinearity)
    train(model, images[:-HELD_OUT], labels[:-HELD_OUT], options.epochs)

    model.eval()
    export(model, images[:1], f"{options.name}.onnx", options.torchscript)
    write_signal(f"{options.name}_train.csv", images[:-HELD_OUT])
    write_signal(f"{options.name}_test.csv", images[-HELD_OUT:])
    scores, truth = model(images[-HELD_OUT:]), labels[-HELD_OUT:]
    write_csv(
        f"{options.name}_scores.csv",
        [f"scores_{i}" for i in range(CLASSES)] + ["label"],
        [[*row, label] for row, label in zip(scores.tolist(), truth.tolist())],
    )
    print(f"{int((scores.argmax(1) == truth).sum())} of {HELD_OUT} test digits are read correctly")


if __name__ == "__main__":
    main()
