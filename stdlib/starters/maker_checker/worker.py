"""The code behind the spec's steps. `ziac build` generates `models` from the spec's types."""

from models import Notice, Receipt, Verdict
from ziac_runtime import Context

PROMISES = ["guarantee", "promise"]


def check_notice(notice: Notice, context: Context) -> Verdict:
    faults = [f"remove the word {word!r}" for word in PROMISES if word in notice.text.lower()]
    return Verdict(passed=not faults, faults=faults)


def publish_notice(notice: Notice, context: Context) -> Receipt:
    """Writes a file in the worker's state folder. Put the real destination here."""
    (context.state_dir / f"{context.operation_id}.txt").write_text(notice.text, encoding="utf-8")
    return Receipt(id=context.operation_id)
