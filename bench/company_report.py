"""Writes docs/company-report.md from the results of the company's tests and from its ledgers.

usage: company_report.py JUNIT.xml…     (`make company-report`)

A test whose name starts `test_rN_` is an acceptance test of requirement N. A requirement is met if
it has such tests and every one passed. A test may attach its company's `org usage` as `usage`.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ziac_runtime.company.books import credits

ROOT = Path(__file__).resolve().parents[1]
CLIENT_ZERO = "examples/company/client-zero.json"
REQUIREMENTS = [
    *("Employees", "Supervision", "Hiring", "Budget", "Assignment", "Projects", "Execution"),
    *("Claims", "Publishing", "The org view", "Chartered and active", "The heartbeat"),
    *("Client zero", "People in seats", "Disclosure"),
]


class Result(NamedTuple):
    requirement: int
    sentence: str
    case: str
    passed: bool
    usage: Any


def read(files: list[str]) -> Iterator[Result]:
    for case in (case for file in files for case in ElementTree.parse(file).iter("testcase")):
        if found := re.match(r"test_r(\d+)_(\w+)\[?([^]]*)", case.attrib["name"]):
            passed = all(case.find(tag) is None for tag in ("failure", "error", "skipped"))
            attached = case.find("properties/property[@name='usage']")
            usage = None if attached is None else json.loads(attached.attrib["value"])
            yield Result(int(found[1]), found[2].replace("_", " "), found[3], passed, usage)


def is_met(results: list[Result], number: int) -> bool:
    own = [result.passed for result in results if result.requirement == number]
    return bool(own) and all(own)


def page(results: list[Result], client_zero: Any) -> Iterator[str]:
    yield "# The company's report\n"
    yield (
        "`make company-report` writes this page from the results of the acceptance tests, and from"
        " ledgers. All but R13's run on both SQLite and PostgreSQL. No test reaches a real"
        " model, so they prove controls, and nothing about the quality of a model's work.\n"
    )
    yield "| Requirement | Verdict | Tests (runs passed of runs made) |\n| --- | --- | --- |"
    for number, name in enumerate(REQUIREMENTS, 1):
        runs: dict[str, list[bool]] = {}
        for result in (each for each in results if each.requirement == number):
            runs.setdefault(result.sentence, []).append(result.passed)
        tests = "; ".join(
            f"{text} ({sum(ran)} of {len(ran)})" for text, ran in sorted(runs.items())
        )
        verdict = "met" if is_met(results, number) else "**unmet**"
        yield f"| R{number} {name} | {verdict} | {tests or 'no test ran'} |"
    ledgers = {f"[Client zero](../{CLIENT_ZERO}), on this repository": client_zero}
    ledgers |= {
        f"Test: {r.sentence} ({r.case})": r.usage
        for r in sorted(results, key=lambda r: r[:3])
        if r.usage
    }
    yield "\n## Ledgers\n"
    yield "Each is as its run left it. In tests, the tokens are a scripted model's.\n"
    yield (
        "| Run | Chartered | Active | Tasks worked on | Accepted | Jobs by code / by a model"
        f" | Tokens | Credits per task |\n|{' --- |' * 8}"
    )
    for name, usage in ledgers.items():
        counts = (usage[key] for key in ("chartered", "active", "tasks_worked_on", "accepted"))
        jobs = f"{usage['jobs']['code']} / {usage['jobs']['models']}"
        cells = [
            name,
            *counts,
            jobs,
            sum(usage["tokens"].values()),
            credits(usage["cost_per_task"]),
        ]
        yield f"| {' | '.join(map(str, cells))} |"
    yield "\n## What was rejected\n"
    for name, usage in ledgers.items():
        if usage is client_zero and not usage["rejections"]["total"]:
            yield f"- {name}: nothing."
        for entry in usage["rejections"]["items"]:
            yield f"- {name}, `{entry['target']}` on {entry['task']}. {entry['note']}"


def main() -> int:
    results = list(read(sys.argv[1:]))
    text = "\n".join(page(results, json.loads((ROOT / CLIENT_ZERO).read_bytes())))
    (ROOT / "docs/company-report.md").write_text(f"{text}\n", encoding="utf-8")
    unmet = [f"R{n + 1}" for n in range(len(REQUIREMENTS)) if not is_met(results, n + 1)]
    print(f"Unmet: {', '.join(unmet) or 'none'}.")
    return 1 if unmet else 0


if __name__ == "__main__":
    sys.exit(main())
