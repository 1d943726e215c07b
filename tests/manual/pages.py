"""Finds the commands in a Markdown page's fenced blocks: satlin's, the cp, head and cmp that
prepare and compare its files, Icarus Verilog's, and cc and what it makes. Of the shell's syntax it knows quotes, comments,
NAME="words", $NAME, && and a last > FILE.

A command must end with status 0. Comments just above a block say otherwise, for the commands in it
that contain TEXT:

    <!-- status 1: TEXT -->          also "status 0 or 3"
    <!-- needs minutes: TEXT -->     also "needs a board" and "needs PyTorch"; it is not run
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from string import Template

COMMAND = re.compile(r"(?:\$ )?(?:\S*/)??((?:satlin|cp|head|cmp|iverilog|vvp|cc) .*|\./\w+)")
VARIABLE = re.compile(r'(\w+)="(.*)"')
FILE_HEADER = re.compile(r"satlin( [a-z]+)? \d+\s*(#.*)?")
MARK = re.compile(r"<!-- (?:status (\d(?: or \d)*)|needs (a board|minutes|PyTorch)): (.+) -->")


@dataclass
class Command:
    place: str
    text: str
    statuses: tuple[int, ...] = (0,)
    needs: str | None = None

    def words(self) -> tuple[list[str], str | None]:
        """The program and its arguments, and the file for its output."""
        lexer = shlex.shlex(self.text, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words, output = list(lexer), None
        if words[-2:-1] == [">"]:
            words, output = words[:-2], words[-1]
        if {"|", "<", ">", ">>", "&&", "||", ";", "&"} & set(words):
            raise ValueError(f"{self.place}: a command that is tested cannot use the shell")
        return words, output


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """A line that ends with a backslash is joined to the next."""
    start, joined = 1, ""
    for number, line in enumerate(text.splitlines(), 1):
        joined += line.strip().removesuffix("\\")
        if not line.endswith("\\"):
            yield start, joined
            start, joined = number + 1, ""


def apply_mark(place: str, mark: re.Match[str], block: list[Command]) -> None:
    statuses, needs, text = mark.groups()
    marked = [command for command in block if text in command.text]
    if not marked:
        raise ValueError(f"{place}: no command in the next block has '{text}'")
    for command in marked:
        command.needs = needs
        if statuses:
            command.statuses = tuple(int(status) for status in statuses.split(" or "))


def commands_in(name: str, text: str) -> list[Command]:
    commands: list[Command] = []
    marks: list[tuple[str, re.Match[str]]] = []
    variables: dict[str, str] = {}
    block: list[Command] | None = None
    for number, line in numbered_lines(text):
        place = f"{name}:{number}"
        if block is None:
            if line.startswith("```"):
                block = []
            elif mark := MARK.fullmatch(line):
                marks.append((place, mark))
        elif line.startswith("```"):
            for place, mark in marks:
                apply_mark(place, mark, block)
            commands += block
            block, marks = None, []
        elif (command := COMMAND.fullmatch(line)) and not FILE_HEADER.fullmatch(line):
            expanded = Template(command[1]).safe_substitute(variables)
            block += [Command(place, part) for part in expanded.split(" && ")]
        elif variable := VARIABLE.fullmatch(line):
            variables[variable[1]] = variable[2]
    return commands
