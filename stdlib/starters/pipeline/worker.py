"""The code behind the spec's actions. `ziac build` generates `models` from the spec's types."""

import re

from models import Document
from ziac_runtime import Context


def mask_numbers(document: Document, context: Context) -> Document:
    return Document(text=re.sub(r"\d{6,}", lambda found: "*" * len(found[0]), document.text))
