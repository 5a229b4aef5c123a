"""Turns what an employee handed in into a change, and puts it through the guards and checks."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from .. import environment, processes
from ..errors import WorkerError
from ..upkeep import pausing
from . import copies, diffs, guards, jobs, roster, tasks
from .copies import Copy, Unfit
from .office import Company
from .tasks import Claim, Finding, Submission, Task

_CHECK_SECONDS = 30 * 60
_OUTPUT_LENGTH = 2000


def inspect(company: Company, name: str) -> None:
    with company.transaction():
        task = tasks.load(company, name)
    if task.stage != "inspecting" or task.submission is None:
        return
    copy = Copy(company, task)
    try:
        findings, contexts = _findings(company, task, task.submission, copy)
    except Unfit as unfit:
        findings, contexts = [guards.finding("It can be proposed", [unfit.message])], []
    with _still(company, task) as current:
        current.findings, current.contexts = findings, contexts
        if failed := [f"{each.check}: no, {each.detail}" for each in findings if not each.passed]:
            jobs.reject(company, current, None, "; ".join(failed))
        else:
            current.stage, current.reason = "unreviewed", None


@contextmanager
def _still(company: Company, seen: Task) -> Generator[Task]:
    """The task, to be changed only if no person has moved it on in the meantime."""
    with company.transaction():
        task = tasks.load(company, seen.id)
        if (task.stage, task.revision) != (seen.stage, seen.revision):
            raise WorkerError("moved_on", f"{task.id} changed while it was being inspected")
        yield task
        tasks.save(company, task)


def _findings(
    company: Company, task: Task, submission: Submission, copy: Copy
) -> tuple[list[Finding], list[str]]:
    if (rules := company.charter.classes.get(task.change_class)) is None:
        raise Unfit(f"the charter no longer has the class `{task.change_class}`")
    is_new = not copy.folder.exists()
    copy.make()
    changes = task.changes
    if changes is None or is_new:
        for path, fingerprint in task.expected.items():
            if diffs.fingerprint(copies.read(copy.base, path)) != fingerprint:
                raise Unfit(f"`{path}` has changed since the proposal was made")
        copy.write(submission.edits)
        changes = copy.changes()
        # Kept before the checks run, as they may leave files of their own in the copy.
        with _still(company, task) as current:
            current.changes, current.repository = changes, str(copies.client())
    contexts = [_context(copy, claim) for claim in submission.claims]
    missing = [
        f"the passage for “{claim.text[:200]}” is not in `{claim.file[:200]}`"
        for claim, context in zip(submission.claims, contexts, strict=True)
        if context is None
    ]
    findings = guards.judge(rules.guard, task.files, changes)
    findings.append(guards.finding("Each cited passage is in its file", missing))
    author = task.latest("work")
    if author and author.fill == "ai" and roster.denies_being_ai(submission.summary):
        findings.append(guards.finding("It does not deny being an AI", ["its summary does"]))
    for command in rules.checks:
        if all(each.passed for each in findings):
            if pausing.is_paused(company.worker):
                raise WorkerError("moved_on", "the company was paused")
            findings.append(_run_check(command, copy.tree))
    return findings, [context or "" for context in contexts]


def _context(copy: Copy, claim: Claim) -> str | None:
    """From the files as they were, so that no change can be its own source."""
    try:
        return guards.surroundings(copies.read(copy.base, claim.file) or "", claim.passage)
    except Unfit:
        return None


def _run_check(command: str, folder: Path) -> Finding:
    variables = environment.inherited() | {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                shlex.split(command),
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError, IndexError) as error:
            raise WorkerError("no_check", f"the check `{command}` cannot start: {error}") from error
        status = None
        with processes.ended_afterwards(process), suppress(subprocess.TimeoutExpired):
            status = process.wait(_CHECK_SECONDS)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _OUTPUT_LENGTH))
        said = output.read().decode(errors="replace").strip()
    ending = "it ran out of time" if status is None else f"it exited with {status}"
    detail = said if status == 0 else f"{ending}: {said}"
    return Finding(check=f"`{command}` passes", passed=status == 0, detail=detail)
