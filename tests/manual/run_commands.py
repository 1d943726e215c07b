"""Usage: run_commands.py SATLIN [PAGE]

Runs a page's commands in order, in a scratch folder that has a copy of examples/. With no page, it
runs the examples in each command's --help, inside that copy.

No real board is touched: `flash` is given --dry-run, and a run with --port is emulated.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pages import MARK, Command, apply_mark, commands_in

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

# What would stand above the help's examples if they were a block in a page.
HELP_MARKS = MARK.finditer("""
<!-- status 0 or 3: doctor -->
<!-- status 1: --bits 64 -->
<!-- status 1: stack_top_edited.net -->
<!-- status 1: --swap -->
<!-- needs minutes: --build -->
""")


def help_of(satlin: Path, *command: str) -> str:
    return subprocess.run([satlin, *command, "--help"], capture_output=True, text=True).stdout


def help_examples(satlin: Path) -> list[Command]:
    names = re.findall(r"^  (\w+)  ", help_of(satlin).partition("Subcommands:")[2], re.MULTILINE)
    if not names:
        raise ValueError("the help lists no commands")
    commands = []
    for name in names:
        examples = re.findall(r"^ +(satlin .*)", help_of(satlin, name), re.MULTILINE)
        if not examples:
            raise ValueError(f"the help of {name} has no examples")
        commands += [Command(f"{name} --help", text) for text in examples]
    for mark in HELP_MARKS:
        apply_mark("HELP_MARKS", mark, commands)
    return commands


def without_a_board(arguments: list[str]) -> list[str]:
    safe = []
    words = iter(arguments)
    for word in words:
        if word == "--port":
            next(words, None)
        elif not word.startswith("--port="):
            safe.append(word)
    return [*safe, "--dry-run"] if "flash" in safe[:1] and "--dry-run" not in safe else safe


def fault_in_unrun(satlin: Path, arguments: list[str], folder: Path) -> str | None:
    """What can be seen without running a command: its options, and the examples that it names."""
    options = re.findall(r"--[a-z-]+", help_of(satlin, arguments[0]))
    for word in arguments:
        if word.startswith("--") and word not in options:
            return f"there is no option {word}"
        if word.startswith("examples/") and not (folder / word).exists():
            return f"there is no file {word}"
    return None


def expand(word: str, folder: Path) -> list[str]:
    return sorted(map(str, folder.glob(word))) if "*" in word else [word]


def fault_in(satlin: Path, command: Command, folder: Path) -> str | None:
    (program, *arguments), output = command.words()
    if command.needs:
        return fault_in_unrun(satlin, arguments, folder) if program == "satlin" else None
    if program == "satlin":
        program, arguments = str(satlin), without_a_board(arguments)
    else:
        arguments = [path for word in arguments for path in expand(word, folder)]
    result = subprocess.run(
        [program, *arguments], cwd=folder, input="", capture_output=True, text=True, timeout=900
    )
    if output:
        (folder / output).write_text(result.stdout)
    if result.returncode in command.statuses:
        return None
    return f"its status is {result.returncode}:\n{result.stdout[-2000:]}{result.stderr}"


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def failures(satlin: Path, commands: list[Command], inside: str = ".") -> list[str]:
    """The places of the commands that failed."""
    places = []
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(EXAMPLES, Path(scratch, "examples"))
        for command in commands:
            start = cpu_seconds()
            fault = fault_in(satlin, command, Path(scratch, inside))
            took = "not run" if command.needs else f"{cpu_seconds() - start:.1f} s of CPU"
            print(f"{command.place}: {command.text} [{took}]", flush=True)
            if fault:
                print(f"FAILED: {fault}")
                places.append(command.place)
    return places


def main(program: str, page: str | None = None) -> bool:
    satlin = Path(program).resolve()
    if page is None:
        return not failures(satlin, help_examples(satlin), "examples")
    return not failures(satlin, commands_in(page, Path(page).read_text(encoding="utf-8")))


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
