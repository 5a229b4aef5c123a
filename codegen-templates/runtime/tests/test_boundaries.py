"""Only `adapters/` knows a vendor's SDK, so that the rest runs on every target."""

import ast
import subprocess
import sys

from harness import SOURCE

VENDORS = {"agents", "anthropic", "claude_agent_sdk", "openai"}
RUNTIME = SOURCE / "ziac_runtime"


def vendors_in(path):
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return VENDORS & {name.partition(".")[0] for name in names}


def business_modules():
    return [path for path in RUNTIME.rglob("*.py") if RUNTIME / "adapters" not in path.parents]


def test_no_module_outside_the_adapters_imports_a_vendors_sdk():
    assert vendors_in(RUNTIME / "adapters/openai_runner.py") == {"agents", "openai"}
    assert [path for path in business_modules() if vendors_in(path)] == []


def test_none_loads_one_through_an_adapter_either():
    names = [".".join(p.relative_to(SOURCE).with_suffix("").parts) for p in business_modules()]
    imports = "".join(f"import {name.removesuffix('.__init__')}\n" for name in names)
    program = f"{imports}import sys; print(sorted({VENDORS} & sys.modules.keys()))"
    done = subprocess.run([sys.executable, "-c", program], cwd=SOURCE, capture_output=True)
    assert done.stdout.strip() == b"[]", done.stderr.decode()
