"""The code behind the spec's actions. `ziac build` generates `models` from the spec's types."""

from models import Message
from ziac_runtime import Context


def refer_to_person(message: Message, context: Context) -> Message:
    return Message(text="This needs a person. Please write to our support desk.")
