"""The customers whose records a worker holds: its own, and those that an operator names."""

import re

from .errors import WorkerError
from .worker import Worker

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def require_name(text: str, what: str) -> str:
    """A name is also part of a path and of a key, so it keeps to a few characters."""
    if not _NAME.fullmatch(text):
        rule = "1 to 64 lowercase letters, digits, `-` or `_`, from a letter or digit"
        raise WorkerError("bad_name", f"the name of {what} takes {rule}")
    return text


def enrol(worker: Worker, customer: str | None) -> str:
    """The customer, or else the worker's own. Needs a transaction."""
    if customer is None or customer == worker.contract.customer:
        return worker.contract.customer
    worker.store.put("customer", require_name(customer, "a customer"), {"customer": customer})
    return customer


def known(worker: Worker) -> list[str]:
    """Needs a transaction."""
    return [worker.contract.customer, *(each.name for each in worker.store.records("customer"))]
