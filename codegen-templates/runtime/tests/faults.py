"""Starts a worker's real process, and kills or holds it at a named point."""

import os
import signal

from harness import TESTS

NOWHERE = ("before", "heartbeat:beat", "0")
BEFORE_DISPATCH = ("before", "durable:start", "1")
AFTER_INTENT = ("before", "gateway:Gateway._write", "1")
AFTER_THE_EFFECT = ("before", "gateway:Gateway._committed", "1")
AFTER_THE_OUTCOME = ("after", "gateway:Gateway._committed", "1")


def spawn(built, point, *arguments, **options):
    return built.spawn(built.root, *point, *arguments, program=TESTS / "crashing.py", **options)


def finish(process, status=0):
    try:
        _, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == status, errors
    assert "Traceback" not in errors, errors
    return errors


def killed(built, point, *arguments, **variables):
    finish(spawn(built, point, "heartbeat", *arguments, **variables), -signal.SIGKILL)


def beat(built, *arguments, **variables):
    finish(spawn(built, NOWHERE, "heartbeat", *arguments, **variables))


def held(built, function, *arguments, **options):
    """The process, on its way to the function's first call. `arrived` waits until it is there."""
    return spawn(built, ("stop", function, "1"), *arguments, **options)


def arrived(process):
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]), process.communicate()


def release(*processes):
    for process in processes:
        process.send_signal(signal.SIGCONT)


def traces(built):
    """Oldest first."""
    with built.worker.database.transaction():
        runs = built.worker.store.runs()
    return [built.trace(run.id) for run in reversed(runs)]
