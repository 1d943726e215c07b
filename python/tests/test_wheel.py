import os
import subprocess
import sys
from pathlib import Path

from places import BUILD, CHECKOUT


def test_a_wheel_works_in_a_fresh_environment(tmp_path: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*words: str | Path) -> str:
        return subprocess.check_output(words, cwd=tmp_path, env=environment, text=True)

    run(sys.executable, "-m", "venv", "fresh")
    pip = ["fresh/bin/pip", "--no-cache-dir"]
    run(*pip, "wheel", "--no-index", "--no-deps", f"--config-settings=build-dir={BUILD}", CHECKOUT)
    run(*pip, "install", "--no-index", "--no-deps", *tmp_path.glob("satlin-*.whl"))
    script = "import satlin; print(satlin.__file__, satlin.compile('1RB1LB_1LA1RZ').run().steps)"
    file, steps = run("fresh/bin/python", "-c", script).rsplit(maxsplit=1)
    assert steps == "6" and Path(file).is_relative_to(tmp_path.resolve())
    assert Path(file).with_name("py.typed").exists() and Path(file).with_name("_core.pyi").exists()
