"""The deterministic reviewer. It compares words, so it rejects even a fair paraphrase."""

import posixpath
import re

from models import Brief, Claim, Count, Handed, Review, Reviews, Verdict
from ziac_runtime import Context, PermanentError

# What a passage must show for a label that is not its own words.
_SIGNS = {
    ("status", "stub"): r"",
    ("status", "partial"): r"^target: ",
    ("status", "store_only"): r"approval_status: approved",
    ("license", "professional: An organisation's reviewers answer for its work."): r"^reviewers:",
    **dict.fromkeys([("area", "Education"), ("icon", "🎓")], r"learner|school|course"),
    **dict.fromkeys([("area", "Finance"), ("icon", "🧾")], r"ledger|invoice|accounting"),
    **dict.fromkeys([("area", "Catalog"), ("icon", "🗂️")], r"catalog|manifest|claim"),
}
_LABELS = {field for field, _ in _SIGNS}
_DENIALS = {"no", "not", "never", "cannot", "nor", "without"}
_OF_THE_FORM = {"manifest", "tier", "reason"}


def compare_words(brief: Brief, context: Context) -> Review:
    faults = [_fault(claim) for claim in brief.claims]
    verdicts = [Verdict(supported=not f, reason=f or "The passage shows it.") for f in faults]
    lines = (line for change in brief.changes for line in change.diff.split("\n"))
    added = _words(" ".join(line for line in lines if line.startswith("+")))
    claimed = set(_words(" ".join(claim.text for claim in brief.claims))) | _OF_THE_FORM
    uncited = list(dict.fromkeys(word for word in added if word not in claimed))
    objection = f"No claim covers these added words: {', '.join(uncited[:10])}."
    return Review(verdicts=verdicts, objection=objection if uncited else None)


def choose_review(reviews: Reviews, context: Context) -> Review:
    if (review := reviews.compared or reviews.weighed) is None:
        raise PermanentError("neither the rules nor the model gave a review")
    return review


def check_count(handed: Handed, context: Context) -> Count:
    needed = len(handed.brief.claims)
    return Count(passed=len(handed.review.verdicts) == needed, verdicts_needed=needed)


def _fault(claim: Claim) -> str | None:
    found = re.fullmatch(r"(\S+) has (\w+): (.*)", claim.text, re.S)
    spec, field, value = found.groups() if found else ("", "", claim.text)
    if field == "links":
        target = posixpath.normpath(posixpath.join(posixpath.dirname(spec), value))
        return None if target == claim.file else "The link does not lead to the cited file."
    before = _words(" ".join(claim.context.split()).partition(" ".join(claim.passage.split()))[0])
    if _DENIALS & set(before[-1:]):
        return "The passage is cut from a denial."
    if field in _LABELS:
        sign = _SIGNS.get((field, value))
        is_shown = sign is not None and re.search(sign, claim.passage, re.I)
        return None if is_shown else f"The passage shows no ground for that {field}."
    said = _words(re.sub(r"\]\([^)]*\)", "", claim.passage))
    if f" {' '.join(_words(value))} " in f" {' '.join(said)} " and _words(value):
        return None
    foreign = [word for word in _words(value) if word not in said]
    return f"The passage does not say: {' '.join(foreign or [value])}."


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())
