"""The PEP 517 back end. It needs only CMake, so that pip can build satlin with no package index.

`--config-settings build-dir=DIR` takes the module from a configured build, and keeps that build.
"""

import base64
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from pathlib import Path

VERSION = re.findall(r"project\(satlin VERSION (\S+)", Path("CMakeLists.txt").read_text())[0]
NAME = f"satlin-{VERSION}"


def metadata() -> str:
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    lines = ["Metadata-Version: 2.1", "Name: satlin", f"Version: {VERSION}"]
    lines += [
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
    ]
    lines += [f"Requires-Dist: {needed}" for needed in project["dependencies"]]
    for extra, packages in project["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {needed}; extra == "{extra}"' for needed in packages]
    return "\n".join(lines) + "\n"


def package_files(build: Path) -> dict[str, bytes]:
    if not (build / "CMakeCache.txt").exists():
        options = ["TESTS=OFF", "INSTALL=OFF", "PYTHON=ON"]
        configure = ["cmake", "-S.", f"-B{build}", f"-DPython_EXECUTABLE={sys.executable}"]
        configure += ["-DCMAKE_CXX_FLAGS_RELEASE=-O2", *(f"-DSATLIN_{each}" for each in options)]
        subprocess.run(configure, check=True)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count() or 1)
    subprocess.run(["cmake", "--build", build, "--target=satlin_python", f"-j{jobs}"], check=True)
    sources = [path for path in Path("python/satlin").rglob("*.*") if path.suffix != ".pyc"]
    files = {str(path.relative_to("python")): path.read_bytes() for path in sorted(sources)}
    core = "satlin/_core" + sysconfig.get_config_var("EXT_SUFFIX")
    return files | {core: (build / "python" / core).read_bytes()}


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        files = package_files(Path((config_settings or {}).get("build-dir", scratch)))
    python = "cp" + sysconfig.get_config_var("py_version_nodot")
    tag = f"{python}-{python}{sys.abiflags}-{re.sub('[-.]', '_', sysconfig.get_platform())}"
    info = f"{NAME}.dist-info"
    files[f"{info}/LICENSE"] = Path("LICENSE").read_bytes()
    files[f"{info}/METADATA"] = metadata().encode()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = ""
    with zipfile.ZipFile(
        Path(wheel_directory, f"{NAME}-{tag}.whl"), "w", zipfile.ZIP_DEFLATED
    ) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            record += f"{name},sha256={digest.decode()},{len(content)}\n"
        wheel.writestr(f"{info}/RECORD", f"{record}{info}/RECORD,,\n")
    return f"{NAME}-{tag}.whl"


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: dict[str, str] | None = None
) -> str:
    """Lets pip find a missing dependency before the long build."""
    info = Path(metadata_directory, f"{NAME}.dist-info")
    info.mkdir()
    (info / "METADATA").write_text(metadata())
    return info.name


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    """Of the last commit."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "PKG-INFO").write_text(metadata())
        archive = Path(sdist_directory, f"{NAME}.tar.gz")
        options = [f"--prefix={NAME}/", f"--add-file={scratch}/PKG-INFO", f"--output={archive}"]
        subprocess.run(["git", "archive", *options, "HEAD"], check=True)
    return archive.name
