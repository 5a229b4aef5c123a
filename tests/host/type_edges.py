"""Puts pairs of types on edges of the example, and checks it. As a program, times each shape."""

import json
import resource
import sys
import tempfile
from pathlib import Path

from harness import ZIAC, Project, edit, run
from type_shapes import BREAK, EXPLODE, HOLD, MEASURED_ONLY


def add_edges(project, edges):
    for configuration in project.folder.glob("*.build.yaml"):
        configuration.unlink()
    actions, nodes = [], []
    for number, (gives, takes) in enumerate(edges):
        give, take = f"give{number}", f"take{number}"
        (project.folder / f"{give}.json").write_text(json.dumps(gives))
        (project.folder / f"{take}.json").write_text(json.dumps(takes))
        actions.append({"id": give, "input": True, "output": f"{give}.json"})
        actions.append({"id": take, "input": f"{take}.json", "output": True})
        node = {"id": give, "kind": "deterministic", "action": give, "depends_on": []}
        nodes += [node, {**node, "id": take, "action": take, "depends_on": [give], "with": give}]
    added = f"actions: {json.dumps(actions)}\ngraph: {json.dumps({'nodes': nodes})}\n"
    edit(project.spec, "\nbudget:\n", f"\n{added}budget:\n")


def findings(project):
    """From a check that may take 512 MB. The processor limit is only there to end a runaway."""
    capped = 'ulimit -d 524288; ulimit -t 30; "$0" check --format json; test $? -lt 2'
    report = json.loads(run("sh", "-c", capped, ZIAC, cwd=project.folder).stdout)
    return [it for it in report["diagnostics"] if it["code"] != "W-UNUSED"]


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure():
    shapes = [*HOLD.items(), *BREAK.items(), *EXPLODE.items(), *MEASURED_ONLY.items()]
    projects = [(name, [edge]) for name, edge in shapes]
    projects.append(("sixty edges that explode", [EXPLODE["pigeons"]] * 60))
    slowest = 0
    for name, edges in projects:
        with tempfile.TemporaryDirectory() as folder:
            project = Project(Path(folder))
            add_edges(project, edges)
            before = processor_seconds()
            rules = {it["rule"] for it in findings(project)}
        seconds = processor_seconds() - before
        slowest = max(slowest, seconds)
        print(f"{seconds:6.3f} s  {name}: {', '.join(rules) or 'fits'}", flush=True)
    print(f"{slowest:6.3f} s  slowest of {len(projects)} (limit 1 s)")
    return int(slowest >= 1)


if __name__ == "__main__":
    sys.exit(measure())
