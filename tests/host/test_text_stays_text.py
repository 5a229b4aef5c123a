"""Awkward text in every free field of ref-core, built for every target and read back."""

import ast
import json
import re
import sys
import tomllib
import zipfile

import yaml

from harness import run

MARK = "zq7"
AWKWARD = (
    f"{MARK} \"a\" 'b' {{c}} {{{{ 7*7 }}}} ${{{{ secrets.X }}}} $(id) `d` \\n \\ </script> # -->"
)
ONE_LINE = ("description", "display_name")
PROSE = ("statement", "escalation", "role", "retention", "evidence", "component", "signature")


def spoil(value, name=""):
    if isinstance(value, dict):
        return {key: spoil(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [spoil(inner, name) for inner in value]
    if isinstance(value, str) and name in (*ONE_LINE, "channels", "limits", "data_classes"):
        return f"{value} {AWKWARD}"
    is_prose = isinstance(value, str) and name in PROSE and " " in value
    return f'{value}\n{AWKWARD}\n---\n"""\n' if is_prose else value


def texts_in(value):
    if isinstance(value, dict | list):
        inner = [*value, *value.values()] if isinstance(value, dict) else value
        return [text for each in inner for text in texts_in(each)]
    return [value] if isinstance(value, str) and MARK in value else []


def front_matter(text):
    return yaml.safe_load(re.match(r"(?s)---\n(.*?)\n---\n", text)[1])


def judge(name, text):
    readers = {"json": json.loads, "toml": tomllib.loads, "yaml": yaml.safe_load}
    suffix = name.rpartition(".")[2]
    if suffix in readers:
        return texts_in(readers[suffix](text))
    if suffix == "py":
        nodes = ast.walk(ast.parse(text))
        return texts_in([node.value for node in nodes if isinstance(node, ast.Constant)])
    # A workflow, a script or a Dockerfile has no need of any of it.
    assert suffix == "md", name
    body = re.sub(r"(?s)\A---\n.*?\n---\n", "", text)
    assert not re.search(r"(?<!\\)</script>|\$\{\{|\$\(id\)", body), name
    assert not any(MARK in code for code in body.split("```")[1::2]), name
    return texts_in(front_matter(text)) if body != text else []


def test_on_every_target(project):
    for spec in project.examples.glob("[er]*/agent.spec.md"):
        fields = spoil(front_matter(spec.read_text()))
        spec.write_text(f"---\n{json.dumps(fields)}\n---\n")
    configs = sorted(project.folder.glob("*.build.yaml"))
    for config in configs:
        config.write_text(json.dumps(spoil(yaml.safe_load(config.read_text()))))
    project.approve()
    targets = set()
    for name in (config.name.partition(".")[0] for config in configs):
        project.build("--no-eval", config=name)
        out = project.folder / "dist" / name
        files = {str(path): path.read_bytes() for path in out.rglob("*") if path.is_file()}
        for archive in map(zipfile.ZipFile, out.rglob("*.zip")):
            files |= {each: archive.read(each) for each in archive.namelist()}
        marked = {
            path: data.decode()
            for path, data in files.items()
            if f"{MARK} ".encode() in data and not path.endswith(".zip")
        }
        found = [text for path, data in marked.items() for text in judge(path, data)]
        # A listing cuts the name short.
        assert found and all(AWKWARD in text or len(text) <= 30 for text in found), name
        [main] = out.glob("**/worker/main.py")
        env = {"ZIAC_PYTHON": sys.executable}
        described = json.loads(run(sys.executable, main, "describe", env=env).stdout)
        assert described["name"].endswith(AWKWARD)
        targets.add(json.loads((out / "generation.json").read_text())["adapter"]["target"])
    assert len(targets) == 8
