"""Stated limits at their edge and one past it, with memory and CPU time capped.

A file's size, its nesting, its aliases and the layers are in compiler/cli/tests/commands/limits.rs.
"""

import json
import resource
import subprocess

import pytest

from awkward import IDS, Awkward
from harness import ZIAC, edit, run
from zia import Client, example, write

MIB = 1 << 20


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (1024 * MIB, 1024 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def refusal(folder, *words):
    """What ziac said, or nothing if it succeeded."""
    env = {"HOME": str(folder), "PATH": "/usr/bin:/bin"}
    options = {"cwd": folder, "env": env, "preexec_fn": cap, "capture_output": True, "text": True}
    done = subprocess.run([ZIAC, *words], stdin=subprocess.DEVNULL, **options)
    assert done.returncode in (0, 1, 2), done.stderr
    return done.stdout + done.stderr if done.returncode else ""


def assert_edge(attempt, limit, said):
    assert attempt(limit) == ""
    assert said in attempt(limit + 1)


def with_type(schema):
    return f"resources: [{{id: a, scope: run, mutable: false, schema: {schema}}}]"


@pytest.mark.parametrize(
    ("fields", "limit", "said"),
    [
        (lambda n: f"allowed_tools: [{'a' * n}]", 64, "up to 64"),
        (lambda n: with_type(f"{{maximum: {'9' * n}}}"), 1000, "1000 digits"),
        (lambda n: with_type(f"{{maximum: 1e{n}}}"), 1000, "1000 digits"),
        (lambda n: with_type(f"{{maximum: 1e-{n}}}"), 1000, "1000 digits"),
        (lambda n: with_type(f"{{pattern: {'é' * n}}}"), 4096, "4096 characters"),
        (lambda n: with_type(f"{{pattern: '{'(' * n}{')' * n}'}}"), 64, "64 nested groups"),
    ],
)
def test_in_a_spec(tmp_path, fields, limit, said):
    def attempt(size):
        package = "package: {id: p, version: 1.0.0, approval_status: draft}"
        head = f"af_spec: 1\nkind: vertical\nowner: o\nextends: horizontal@1.0.0\n{package}"
        write(tmp_path, {"agent.spec.md": f"---\n{head}\n{fields(size)}\n---\n"})
        return refusal(tmp_path, "check")

    assert_edge(attempt, limit, said)


@pytest.mark.parametrize(
    ("files", "limit", "said"),
    [
        (lambda n: {f"{at}.json": '{"id": 1}' for at in range(n)}, 20, "20 files"),
        (lambda n: {"a.json": '{"id": 1}'.ljust(n)}, 256 << 10, "256 KiB"),
        (lambda n: {"a.csv": "id\n" + "1\n" * n}, 200, "200 records"),
    ],
)
def test_of_intake(tmp_path, files, limit, said):
    draft = {"problem": "Answer.", "judgment": True, "reuse": True, "owner": "o", "assume": ["all"]}
    run(ZIAC, "decide", "--json", json.dumps(draft), cwd=tmp_path, env={})
    run(ZIAC, "approve", "--data-statement", "--as", "o", "--yes", cwd=tmp_path, env={})

    def attempt(size):
        write(tmp_path, files(size))
        return refusal(tmp_path, "decide", *(f"--sample={name}" for name in files(size)))

    assert_edge(attempt, limit, said)


def overlay(files):
    def prepare(worker, size):
        edit(worker.folder / "cowork.build.yaml", '"target"', '"overlay": "more", "target"')
        write(worker.folder / "more", files(size))

    return prepare


@pytest.mark.parametrize(
    ("config", "prepare", "limit", "said"),
    [
        ("opencode", None, 49, "at most 49"),
        ("cowork", None, 64 - len(":status"), "over the 64"),
        ("cowork", overlay(lambda n: {"/".join("a" * n): ""}), 20, "with the path"),
        (
            "managed",
            lambda it, n: write(it.folder, {"role.md": "é" * (n - 1) + "\n"}),
            90_000,
            "90000",
        ),
        # Seven files of the package are ziac's own.
        pytest.param(
            *("cowork", overlay(lambda n: {str(at): "" for at in range(n - 7)}), 5000, "5000"),
            marks=pytest.mark.matrix,
        ),
    ],
)
def test_of_a_target(tmp_path, config, prepare, limit, said):
    def attempt(size):
        worker = Awkward(tmp_path / str(size), IDS[:2], "w" if prepare else "n" * size, [config])
        if prepare:
            prepare(worker, size)
        return refusal(worker.approve().folder, "build", "--no-eval")

    assert_edge(attempt, limit, said)


def test_of_a_result_of_the_mcp_server(tmp_path):
    with Client(tmp_path) as client:
        for count, more in ((25, None), (26, 1)):
            unknown = "".join(f"field_{number}: 1\n" for number in range(count))
            edit(write(tmp_path, example()) / "agent.spec.md", "mode: 2\n", f"mode: 2\n{unknown}")
            result = client.call("check")
            assert (len(result["diagnostics"]), result.get("more_diagnostics")) == (25, more)
