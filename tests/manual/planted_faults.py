"""Usage: planted_faults.py SATLIN. The runner of the manual must catch each wrong command."""

import sys
import unittest
from pathlib import Path

from pages import commands_in
from run_commands import failures, without_a_board

PAGE = """satlin in prose is no command.
<!-- status 1: --bits 9 -->
<!-- status 1: --bits=2 -->
<!-- needs minutes: 1e15 -->
```sh
satlin compile examples/timer.json -o made.net   # right
$ build/satlin run made.net \\
    --dump
satlin run examples/absent.net
satlin run made.net --no-such-option
satlin runn made.net
satlin check examples/stack_top.net --bits 9
satlin check examples/stack_top.net --bits 8
satlin check made.net --bits=2
satlin run made.net --ticks 1e15
satlin run made.net --tocks 1e15
satlin run examples/absent.net --ticks 1e15
satlin stack 1
NET="made.net --dump"
satlin run $NET > made.txt && cp made.t* copy.txt && cmp made.txt copy.txt
cmp made.txt made.net
```
"""


class PlantedFaults(unittest.TestCase):
    def test_wrong_commands_fail_and_right_ones_pass(self) -> None:
        commands = commands_in("page", PAGE)
        self.assertEqual(len(commands), 15)
        self.assertEqual(
            failures(Path(sys.argv[1]).resolve(), commands),
            [f"page:{line}" for line in (9, 10, 11, 13, 14, 16, 17, 21)],
        )

    def test_a_mark_must_have_a_command(self) -> None:
        with self.assertRaisesRegex(ValueError, "page:1"):
            commands_in("page", "<!-- status 2: gone -->\n```\nsatlin run x\n```")

    def test_the_shell_is_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "shell"):
            commands_in("page", "```\nsatlin run x|head\n```")[0].words()

    def test_no_board_is_touched(self) -> None:
        self.assertEqual(without_a_board(["flash", "x"]), ["flash", "x", "--dry-run"])
        self.assertEqual(without_a_board(["run", "--port", "p", "x", "--port=q"]), ["run", "x"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], buffer=True)
