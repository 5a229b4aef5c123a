"""The worker's folders, its Python environment, and what its child processes inherit.

Standard library only: `main.py` uses this before the environment exists.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

_BASIC_VARIABLES = (
    *("PATH", "HOME", "USER", "TMPDIR", "TZ", "LANG"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
)


def real_path(path: str | Path) -> Path:
    """Unlike `Path.resolve`, it leaves a loop of links to fail as an `OSError` when it is used."""
    return Path(os.path.realpath(Path(path).expanduser()))


def state_dir(name: str, layers: Iterable[Mapping[str, object]]) -> Path:
    if chosen := os.environ.get("ZIAC_STATE_DIR"):
        return real_path(chosen)
    return _user_dir("XDG_DATA_HOME", ".local/share") / customer_of(layers) / name


def customer_of(layers: Iterable[Mapping[str, object]]) -> str:
    return next((str(layer["id"]) for layer in layers if layer["kind"] == "customer"), "default")


def environment_dir(root: Path) -> Path:
    chosen = os.environ.get("ZIAC_CACHE_DIR")
    cache = real_path(chosen) if chosen else _user_dir("XDG_CACHE_HOME", ".cache")
    pins = hashlib.sha256((root / "requirements.txt").read_bytes()).hexdigest()
    return cache / "environments" / pins[:16]


def find_python(root: Path) -> str | None:
    """The Python that has the worker's requirements, if there is one yet."""
    if chosen := os.environ.get("ZIAC_PYTHON"):
        found = shutil.which(chosen)
        return found and os.path.abspath(found)
    folder = environment_dir(root)
    python = folder / "bin" / "python"
    return str(python) if (folder / "ready").exists() and python.exists() else None


def module_command(python: str, root: Path, module: str) -> list[str]:
    """Runs a module's `main(root)`, deaf to the working folder and to `PYTHON*` variables."""
    start = (
        "import pathlib, sys; root = sys.argv.pop(1); sys.path.insert(0, root); "
        f"from {module} import main; sys.exit(main(pathlib.Path(root)))"
    )
    return [python, "-I", "-B", "-X", "utf8", "-c", start, str(root)]


def variable_name(*words: str) -> str:
    return "_".join(words).upper().replace("-", "_")


def inherited(prefixes: tuple[str, ...] = (), names: Iterable[str] = ()) -> dict[str, str]:
    """The variables that any program needs, plus those asked for."""
    wanted = {*_BASIC_VARIABLES, *names}
    return {
        name: value
        for name, value in os.environ.items()
        if name in wanted or name.startswith(("LC_", *prefixes))
    }


def setup(root: Path) -> int:
    """Makes the environment unless it is there. Concurrent callers wait for one another."""
    try:
        if find_python(root) is None:
            if os.environ.get("ZIAC_PYTHON"):
                raise OSError("ZIAC_PYTHON names no program; correct it or unset it")
            folder = environment_dir(root)
            folder.parent.mkdir(parents=True, exist_ok=True)
            with folder.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if find_python(root) is None:
                    _install(root / "requirements.txt", folder)
    except OSError as error:
        print(f"error: cannot set up the worker: {error}", file=sys.stderr)
        return 1
    print(f"ready: {find_python(root)}")
    return 0


def _install(requirements: Path, folder: Path) -> None:
    print("Installing the worker's requirements; this happens once.", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    python = folder / "bin" / "python"
    pinned = ["--quiet", "--require-hashes", "-r", requirements]
    if uv := shutil.which("uv"):
        make = [uv, "venv", "--quiet", "--no-project", "--python", sys.executable, folder]
        install = [uv, "pip", "install", "--compile-bytecode", "--python", python, *pinned]
    else:
        make = [sys.executable, "-m", "venv", folder]
        install = [python, "-m", "pip", "install", "--disable-pip-version-check", *pinned]
    for command, advice in (
        (make, "install uv, or Python's venv module (on Debian, python3-venv)"),
        (install, "check that the package index can be reached, and run `setup` again"),
    ):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False)
        if done.returncode != 0:
            shutil.rmtree(folder, ignore_errors=True)
            raise OSError(advice)
    (folder / "ready").touch()


def _user_dir(variable: str, default: str) -> Path:
    return real_path(Path(os.environ.get(variable) or Path.home() / default) / "ziac")
