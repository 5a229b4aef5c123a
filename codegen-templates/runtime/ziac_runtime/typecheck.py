"""Strict Pyright over the bound code and the models, with no quiet way to switch it off."""

import ast
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tokenize
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from .contract import Contract
from .errors import WorkerError
from .values import Json, dumps, loads

FORMAT = 1
_DIRECTIVE = re.compile(r"(?:^|#)\s*(?:pyright\s*:|type\s*:\s*ignore)")
_IGNORE = re.compile(r"(?:pyright|type)\s*:\s*ignore")
_EXPLAINED = re.compile(r"#\s*pyright:\s*ignore\[\s*report\w+(?:\s*,\s*report\w+)*\s*\](.*)")
_HOW = "write `# pyright: ignore[RULE]  # the reason` on the line that needs it"


def check(contract: Contract) -> dict[str, Json]:
    root = contract.root
    files = sorted(path for path in (root / "bound").rglob("*") if path.suffix in (".py", ".pyi"))
    errors = [error for path in files for error in _silencers(root, path)]
    errors += _missing_bindings(contract)
    files += (path for path in sorted(root.glob("*.py")) if path.name != "main.py")
    errors += _pyright(root, files) if files else []
    errors.sort(key=lambda error: (error["file"], error["line"], error["column"]))
    return {"format": FORMAT, "ok": not errors, "errors": errors}


def _error(file: str, line: int, column: int, rule: str, message: str) -> dict[str, Json]:
    return {"file": file, "line": line, "column": column + 1, "rule": rule, "message": message}


def _silencers(root: Path, path: Path) -> Iterator[dict[str, Json]]:
    file = path.relative_to(root).as_posix()
    try:
        tokens = list(tokenize.tokenize(io.BytesIO(path.read_bytes()).readline))
    except (tokenize.TokenError, SyntaxError, UnicodeDecodeError):
        yield _error(file, 1, 0, "syntax", "the file cannot be read as Python")
        return
    for token in tokens:
        if token.type == tokenize.NAME and token.string.startswith("no_type_check"):
            yield _error(file, *token.start, "mode-comment", f"this turns checking off; {_HOW}")
        if token.type != tokenize.COMMENT or not _DIRECTIVE.search(token.string):
            continue
        explained = _EXPLAINED.search(token.string)
        ignores = _IGNORE.findall(token.string)
        if not ignores:
            message = f"a file may not change how it is checked; {_HOW}"
            yield _error(file, *token.start, "mode-comment", message)
        elif not (len(ignores) == 1 and explained and _is_reason(explained[1])):
            message = f"an ignore needs a rule and a reason; {_HOW}"
            yield _error(file, *token.start, "unexplained-ignore", message)


def _is_reason(text: str) -> bool:
    words = re.sub(r"#\s*(noqa|pragma|fmt|type|pyright)\b[^#]*", "", text)
    return len(re.findall(r"\w", words)) >= 3


def _missing_bindings(contract: Contract) -> Iterator[dict[str, Json]]:
    for binding in contract.functions():
        path, _, name = binding.rpartition(":")
        try:
            module = ast.parse((contract.root / "bound" / path).read_bytes())
        except (SyntaxError, ValueError):
            continue  # Pyright says where.
        nodes = list(ast.walk(module))
        functions = (
            n for n in module.body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)
        )
        function = next((each for each in functions if each.name == name), None)
        if function is not None:
            given = function.args
            most = len(given.posonlyargs) + len(given.args)
            fits = most - len(given.defaults) <= 2 and (most >= 2 or given.vararg)
            if not (fits or function.decorator_list):
                message = f"`{name}` must take two arguments, `(value, context)`"
                yield _error(f"bound/{path}", function.lineno, 0, "missing-binding", message)
        elif not any(_binds(node, name) for node in nodes):
            message = f"the build binds `{name}`, which this file does not define"
            yield _error(f"bound/{path}", 1, 0, "missing-binding", message)


def _binds(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.alias):
        return (node.asname or node.name) in (name, "*")
    if isinstance(node, ast.Name):
        return node.id == name and isinstance(node.ctx, ast.Store)
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name


def _pyright(root: Path, files: list[Path]) -> list[dict[str, Json]]:
    node, package = shutil.which("node"), find_spec("pyright")
    if node is None or package is None or package.origin is None:
        raise WorkerError(
            "no_pyright", "the type check needs Node.js; install it, or put it on PATH"
        )
    # Run directly: the package's own launcher looks for updates, and may download Node.
    program = Path(package.origin).parent / "dist" / "index.js"
    with tempfile.TemporaryDirectory() as scratch:
        # A copy, so that no configuration or hidden folder around the worker has a say.
        folder = Path(scratch).resolve()
        for path in files:
            (folder / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / path.relative_to(root))
        shutil.copytree(root / "ziac_runtime", folder / "ziac_runtime")
        checked = [path.relative_to(root) for path in files]
        settings = {
            "typeCheckingMode": "strict",
            "pythonVersion": "3.11",
            "include": [path.as_posix() for path in checked],
            "extraPaths": ["bound"],
            "enableTypeIgnoreComments": False,
        }
        (folder / "pyrightconfig.json").write_text(dumps(settings), encoding="utf-8")
        done = subprocess.run(
            [node, program, "--outputjson", "--pythonpath", sys.executable],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    try:
        report = loads(done.stdout)
    except ValueError as error:
        said = done.stderr.decode(errors="replace").strip()[-500:]
        raise WorkerError("no_pyright", f"Pyright did not run: {said}") from error
    if report["summary"]["filesAnalyzed"] < len(files):
        raise WorkerError("no_pyright", "Pyright left out some of the bound files")
    return [
        _error(
            os.path.relpath(found["file"], folder),
            found.get("range", {}).get("start", {}).get("line", 0) + 1,
            found.get("range", {}).get("start", {}).get("character", 0),
            found.get("rule", "syntax"),
            found["message"],
        )
        for found in report["generalDiagnostics"]
        if found["severity"] == "error"
    ]
