import json
import re
import subprocess
from pathlib import Path
from typing import Any

import satlin

CHECKOUT = Path(__file__).resolve().parents[2]
EXAMPLES = CHECKOUT / "examples"
BUILD = Path(satlin.__file__).resolve().parents[2]


def command(*words: object) -> Any:
    """What the command prints with --json."""
    ran = subprocess.run([BUILD / "satlin", *map(str, words), "--json"], capture_output=True)
    return json.loads(ran.stdout)


def python_in(page: str) -> list[str]:
    return re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL)
