"""The `chat` command: a conversation in the terminal, one run for each line."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from . import foreground, intake, views
from .contract import Contract, Trigger
from .driver import Driver
from .errors import Denied, WorkerError
from .state import Run
from .values import Json, is_object, loads, plain, pretty, printable


def converse(driver: Driver, conversation: str | None) -> int:
    """Until the input ends. Answers go to standard output, and all else to standard error."""
    worker, trigger, status = driver.worker, driver.worker.contract.chat, 0
    if trigger is None:
        raise WorkerError("no_chat", "this worker has no chat trigger; see `run` and `serve`")
    about = views.self_description(worker.contract)
    _note(f"{about['name']}: {about['disclosure']} Ctrl-D ends the chat.")
    driver.take_over()
    for line in _lines():
        is_reply = conversation is not None and worker.graph.is_conversation
        try:
            payload = _payload(worker.contract, trigger, line, is_reply=is_reply)
        except Denied as error:
            _note(f"error: {error.message}")
            status = 1
            continue
        run = intake.receive(worker, trigger, payload, conversation)
        if conversation is None:
            conversation = run.conversation
            _note(f"To come back: chat --conversation {conversation}")
        driver.drive([run.id])
        run = worker.load(run.id)
        status |= run.status in ("failed", "outcome_unknown")
        _show(driver, run)
    return status


def _lines() -> Iterator[str]:
    while True:
        if sys.stdin.isatty():
            print("> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.buffer.readline()):
            return
        if line.strip():
            yield line.strip().decode(errors="replace")


def _payload(contract: Contract, trigger: Trigger, line: str, *, is_reply: bool) -> Json:
    """The line as JSON, as text, or as the one field that the input needs: whichever fits."""
    schema, readings = contract.types.standalone(trigger.input), list[Json]([line])
    needed: list[str] = schema.get("required", []) if is_object(schema) else []
    readings += [{name: line} for name in needed if len(needed) == 1]
    if line.startswith(("{", "[")):
        with suppress(ValueError):
            readings.insert(0, plain(loads(line)))
    for reading in readings:
        if not contract.types.fault(trigger.input, reading):
            return reading
    if is_reply:
        return line
    fault = contract.types.fault(trigger.input, readings[0])
    fields = f", with {', '.join(needed)}" if needed else ""
    raise Denied("invalid_value", f"{fault}; write the input as one line of JSON{fields}")


def _show(driver: Driver, run: Run) -> None:
    if run.status == "completed":
        text = run.result if isinstance(run.result, str) else pretty(run.result)
        print("\n".join(map(printable, text.splitlines())), flush=True)
        return
    error = views.summary(run)["error"]
    _note(f"{run.id} is {run.status}" + (f": {error['message']}" if error else "."))
    for line in foreground.next_step(driver.worker, run):
        _note(line)


def _note(text: str) -> None:
    print(printable(text), file=sys.stderr)
