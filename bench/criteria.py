"""Rehearses ref-core in every configuration, and writes the results as docs/criteria.md.

usage: criteria.py ZIAC
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
INTRODUCTION = """\
# The same criteria on every target

`make criteria` runs `ziac build` on each configuration of [ref-core](../examples/ref-core), with \
one spec and one set of fixtures, and writes this page. These are rehearsals: a script plays the \
model, which proves the controls and not the answers, so a rubric stays unverified. \
[Compatibility](compatibility.md) says what has met a real host.
"""


def rehearse(ziac: str, project: Path, config: str) -> dict[str, Any]:
    command = [ziac, "build", str(project), "--config", config, "--format", "json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |\n"


def main(ziac: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(ROOT / "examples", Path(scratch, "examples")) / "ref-core"
        configs = json.loads((project / "af.lock").read_text())["configurations"]
        reports = [rehearse(ziac, project, name)["eval"] for name in configs]
    results: dict[tuple[str, str], list[str]] = {}
    for tier in (tier for report in reports for tier in report["tiers"]):
        for each in tier["criteria"]:
            results.setdefault((tier["tier"], f"`{each['id']}`"), []).append(each["status"])
    targets = (each["target"].removeprefix("host-plugin/") for each in configs.values())
    page = f"{INTRODUCTION}\n{row('Tier', 'Criterion', *(f'`{name}`' for name in configs))}"
    page += row(*["---"] * (len(configs) + 2)) + row("", "Target", *targets)
    page += "".join(row(*names, *statuses) for names, statuses in results.items())
    (ROOT / "docs/criteria.md").write_text(page)


if __name__ == "__main__":
    main(sys.argv[1])
