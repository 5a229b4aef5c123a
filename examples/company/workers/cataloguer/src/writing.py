"""Adds entries to a spec's manifest. It inserts lines, and touches none that is there."""

import json
import re
import textwrap

from models import Claim, Drafts, Entry, Handed, Source, Submission, Verdict
from ziac_runtime import Context

FIELDS = ("title", "icon", "blurb", "about", "tags", "area", "license", "team", "links", "status")
_LISTS = ("tags", "links")
_WIDTH = 116
"""Of a line that `ziac fmt` leaves whole, less its indent."""
_MATTER = re.compile(r"\A\s*---.*?\n(?=---)", re.S)
_MANIFEST = re.compile(r"^manifest:(.*)\n(?:\s*\n)*((?:( +)\S.*\n)(?:(?:\s*\n)* .*\n)*)?", re.M)


def gaps(spec: str) -> list[str]:
    """None where the manifest is written on one line, as that line would have to change."""
    if not (matter := _MATTER.match(spec)):
        return []
    if not (found := _MANIFEST.search(matter[0])):
        return list(FIELDS)
    present = re.findall(rf"^{found[3]}(\w+):", found[2] or "", re.M)
    return [] if found[1].partition("#")[0].strip() else [f for f in FIELDS if f not in present]


def write_manifests(drafts: Drafts, context: Context) -> Submission:
    draft = drafts.extracted or drafts.drafted
    edits: list[Source] = []
    used: list[Entry] = []
    for layer in drafts.dossier.layers:
        spec, lines = layer.sources[0].text, list[str]()
        for field in gaps(spec):
            fitting = (e for e in draft.entries if e.file == layer.file) if draft else ()
            entries = list({e.value: e for e in fitting if e.field == field}.values())
            if entries := entries if field in (*_LISTS, "about") else entries[:1]:
                lines += _lines(field, [" ".join(entry.value.split()) for entry in entries])
                used += entries
        if lines:
            edits.append(Source(path=layer.file, text=_insert(spec, lines)))
    claims = [
        Claim(text=f"{e.file} has {e.field}: {e.value}", file=e.source, passage=e.passage)
        for e in used
    ]
    method = "by fixed rules, with no model" if drafts.extracted else "with a model"
    summary = f"Values added: {len(used)}. Manifests changed: {len(edits)}. I worked {method}."
    return Submission(summary=summary, edits=edits, claims=claims)


def check_passages(handed: Handed, context: Context) -> Verdict:
    """The company checks this too. Here a slip costs a round, and not the whole job."""
    sources = (source for layer in handed.dossier.layers for source in layer.sources)
    texts = {source.path: " ".join(source.text.split()) for source in sources}
    claims = handed.submission.claims
    wrong = [c for c in claims if " ".join(c.passage.split()) not in texts.get(c.file, "")]
    return Verdict(passed=not wrong, not_found=wrong)


def _lines(field: str, values: list[str]) -> list[str]:
    if field in _LISTS:
        items = [_scalar(value, ",") for value in values]
        line = f"{field}: [{', '.join(items)}]"
        return [line] if len(line) <= _WIDTH else [f"{field}:", *(f"  - {item}" for item in items)]
    if field == "license":
        tier, _, reason = (_scalar(part.strip(), ",") for part in values[0].partition(":"))
        return [f"license: {{tier: {tier}, reason: {reason}}}"]
    if field == "about":
        wrapped = textwrap.wrap(
            " ".join(values), 96, break_long_words=False, break_on_hyphens=False
        )
        return ["about: >-", *(f"  {line}" for line in wrapped)]
    return [f"{field}: {_scalar(values[0])}"]


def _scalar(text: str, also_quoting: str = ":") -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w .,'/@-]*", text) and also_quoting not in text
    is_text = text.lower() not in ("null", "true", "false")
    return text if is_plain and is_text else json.dumps(text, ensure_ascii=False)


def _insert(spec: str, lines: list[str]) -> str:
    matter = next(_MATTER.finditer(spec))[0]
    found = _MANIFEST.search(matter)
    at, indent = (found.end(), found[3] or "  ") if found else (len(matter), "  ")
    added = [*([] if found else ["", "manifest:"]), *(indent + line for line in lines)]
    ending = "\r\n" if "\r\n" in matter else "\n"
    return spec[:at] + "".join(line + ending for line in added) + spec[at:]
