"""The actions of the support graph. The runtime has checked each input against its type."""

import re

from rapidfuzz import fuzz

from models import Case, Envelope, Passage, Period, Reply, Search, Submission, Verdict
from ziac_runtime import Context

WORD = re.compile(r"\w+")
FIGURE = re.compile(r"\d+(?:[.,:]\d+)*")

# Out of 100: lets `fees` and `pyton` find `fee` and `python`.
SAME_WORD = 85
# One shared word is chance: every price has `fee` in its topic.
SHARED_WORDS = 2


def pending_cases(_period: Period, context: Context) -> list[Case]:
    """The whole inbox. The runtime starts one run per case id, however often it is listed."""
    return context.read("cases", list[Case])


def read_facts(search: Search, context: Context) -> list[Passage]:
    return _relevant(context.read("course_facts", list[Passage]), search.question)


def read_policy(search: Search, context: Context) -> list[Passage]:
    return _relevant(context.read("admissions_policy", list[Passage]), search.question)


def check_draft(submission: Submission, context: Context) -> Verdict:
    """Passes a draft whose citations exist and hold every figure that it gives."""
    draft = submission.draft
    published = {
        passage.id: passage.text
        for resource in ("course_facts", "admissions_policy")
        for passage in context.read(resource, list[Passage])
    }
    cited = " ".join(published.get(cite, "") for cite in draft.cites)
    unsourced = set(FIGURE.findall(draft.text)) - set(FIGURE.findall(cited))
    faults = [f"No passage has the id {cite}." for cite in draft.cites if cite not in published]
    faults += [f"No cited passage gives the figure {figure}." for figure in sorted(unsourced)]
    return Verdict(passed=not faults, faults=faults)


def address_reply(envelope: Envelope, _context: Context) -> Reply:
    """The recipient comes from the case, so no draft can redirect a reply."""
    body = f"Hello,\n\n{envelope.draft.text}\n\n{envelope.signature}"
    return Reply(case_id=envelope.case.id, to=envelope.case.sender, body=body)


def _relevant(passages: list[Passage], question: str) -> list[Passage]:
    asked = WORD.findall(question.lower())

    def shared_words(topic: str) -> int:
        return sum(
            any(fuzz.ratio(word, other) >= SAME_WORD for other in asked)
            for word in WORD.findall(topic.lower())
        )

    return [passage for passage in passages if shared_words(passage.topic) >= SHARED_WORDS]
