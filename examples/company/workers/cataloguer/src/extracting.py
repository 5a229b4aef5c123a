"""The deterministic writer. It copies out what the files state, and leaves the rest out."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from models import Dossier, Draft, Entry, Layer, Source
from ziac_runtime import Context

_AREAS = {
    ("Education", "🎓"): "learners?|schools?|courses?",
    ("Finance", "🧾"): "ledgers?|invoices?|accounting",
    ("Catalog", "🗂️"): "catalog|manifests?|claims?",
}
_TAGGED = (
    r"^(?:kind|level|shape):\s*(\w+)",
    r"\bkind: (chat|schedule|api|webhook|human_checkpoint)\b",
    r"- name: (\w+)",
    r"\beffect: (irreversible)",
    r"^(loop|budget):",
)
_MOST_TAGS = 12


class Finding(NamedTuple):
    field: str
    value: str
    source: Source
    passage: str


def extract_entries(dossier: Dossier, context: Context) -> Draft:
    entries = [
        Entry.model_validate(each._asdict() | {"file": layer.file, "source": each.source.path})
        for layer in dossier.layers
        for each in _findings(layer)
        if each.field in layer.missing
    ]
    return Draft(entries=entries)


def _findings(layer: Layer) -> Iterator[Finding]:
    """Tags, links and the sentences of `about` add up. For any other field, the first is used."""
    spec = layer.sources[0]
    chain = [each for each in layer.sources if each.path.endswith("agent.spec.md")]
    prose = list(_prose(spec))
    yield from prose
    for (area, icon), words in _AREAS.items():
        for each in prose:
            if re.search(rf"\b({words})\b", each.value, re.I):
                yield each._replace(field="area", value=area)
                yield each._replace(field="icon", value=icon)
    yield from list({each.value: each for each in _tags(chain)}.values())[:_MOST_TAGS]
    for source in chain:
        if found := re.search(r"^reviewers:\n\s*- id: \S+", source.text, re.M):
            tier = "professional: An organisation's reviewers answer for its work."
            yield Finding("license", tier, source, found[0])
    if found := re.search(r"^owner: (\S+)", spec.text, re.M):
        yield Finding("team", found[1], spec, found[0])
    yield from _links(layer)
    yield from _status(layer)


def _prose(spec: Source) -> Iterator[Finding]:
    body = re.split(r"^---\s*$", spec.text, maxsplit=2, flags=re.M)[-1]
    if found := re.search(r"^# (.+)", body, re.M):
        yield Finding("title", found[1].strip(), spec, found[0])
    elif found := re.search(r"^name: (\S+)|^package:\s*\{?\s*id: ([\w-]+)", spec.text, re.M):
        yield Finding("title", found[1] or found[2], spec, found[0])
    if found := re.search(r"^(?:description|  applicability): (\w.+)", spec.text, re.M):
        for field in ("blurb", "about"):
            yield Finding(field, found[1].strip(), spec, found[0].strip())
    paragraphs = (each.strip() for each in re.split(r"\n\s*\n", body))
    if paragraph := next((each for each in paragraphs if each[:1].isalpha()), None):
        plain = " ".join(re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", paragraph).split())
        yield Finding("blurb", re.split(r"(?<=\.) ", plain)[0], spec, paragraph)
        yield Finding("about", plain, spec, paragraph)


def _tags(chain: list[Source]) -> Iterator[Finding]:
    for pattern in _TAGGED:
        for source in chain:
            for found in re.finditer(pattern, source.text, re.M):
                # A parent's own kind is not inherited.
                if source is chain[0] or not re.fullmatch("vertical|customer", found[1]):
                    yield Finding("tags", found[1].replace("_", "-"), source, found[0])


def _links(layer: Layer) -> Iterator[Finding]:
    folder = posixpath.dirname(layer.file)
    for source in layer.sources[1:]:
        if not source.path.endswith(".md") or source.path.endswith("agent.spec.md"):
            continue
        # A page further up counts only where it names the layer.
        is_own = source.path.startswith(f"{folder}/")
        wanted = r"\S.*" if is_own else rf".*\({re.escape(posixpath.basename(folder))}/.*"
        if found := re.search(wanted, source.text):
            yield Finding("links", posixpath.relpath(source.path, folder), source, found[0])


def _status(layer: Layer) -> Iterator[Finding]:
    """Never `live`, which takes evidence that no file of the layer can give."""
    spec = layer.sources[0]
    for source in layer.sources:
        if found := source.path.endswith(".yaml") and re.search(r"^target: .+", source.text, re.M):
            yield Finding("status", "partial", source, found[0])
    if "approval_status: approved" in spec.text:
        yield Finding("status", "store_only", spec, "approval_status: approved")
    yield Finding("status", "stub", spec, "af_spec")
