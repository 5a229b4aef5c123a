"""The bound code of the benchmark's and the soak's workers."""

import json
import os
import time
import urllib.request
from typing import Any

from ziac_runtime import Context


def step(value: Any, context: Context | None = None) -> Any:
    """Does nothing, so that all of the time is the runtime's."""
    return value


def work(value: Any, context: Context | None = None) -> Any:
    """Waits as long as a quick query over a network does."""
    time.sleep(0.005)
    return value


def send(value: Any, context: Context) -> Any:
    return post(value["to"], {"operation": context.operation_id, "by": os.getenv("USER"), **value})


def send_reconcile(value: Any, context: Context) -> Any:
    return post(value["to"], {"find": context.operation_id})


def post(url: str, body: Any) -> Any:
    with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
        return json.load(response)
