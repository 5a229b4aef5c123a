"""The test destination: `files/sent.jsonl` in the state folder gets one line per message.

It removes no duplicates, so counting its lines shows how often the worker really sent.
"""

import json

from models import Receipt, Reply
from ziac_runtime import Context

MAILBOX = "sent.jsonl"


def send_reply(reply: Reply, context: Context) -> Receipt:
    message = {"delivery_id": context.operation_id, **reply.model_dump()}
    with (context.state_dir / MAILBOX).open("a", encoding="utf-8") as mailbox:
        mailbox.write(json.dumps(message) + "\n")
    return _record(reply, context)


def send_reply_reconcile(reply: Reply, context: Context) -> Receipt | None:
    """After a crash, tells the runtime whether the message arrived."""
    mailbox = context.state_dir / MAILBOX
    lines = mailbox.read_text(encoding="utf-8").splitlines() if mailbox.exists() else []
    arrived = any(json.loads(line)["delivery_id"] == context.operation_id for line in lines)
    return _record(reply, context) if arrived else None


def _record(reply: Reply, context: Context) -> Receipt:
    receipt = Receipt(case_id=reply.case_id, delivery_id=context.operation_id)
    context.write("last_reply", receipt)
    return receipt
