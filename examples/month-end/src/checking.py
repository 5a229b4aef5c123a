"""The independent check. It shares no code with `reconciling`, and works in fractions."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction

from models import Explanation, Line, Submission, Terms, Verdict
from ziac_runtime import Context

FIGURE = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


def check_package(work: Submission, _context: Context) -> Verdict:
    faults = [*_arithmetic(work), *_commentary(work)]
    return Verdict(passed=not faults, faults=faults)


def _arithmetic(work: Submission) -> Iterator[str]:
    terms, statement = work.terms, work.statement
    spent = {each.account: Fraction(0) for each in work.budget.allowances}
    for each in work.ledger.transactions:
        spent[each.account] += _exact(each.amount)
    expected = {
        each.account: (_rounded(spent[each.account], terms), _rounded(_exact(each.amount), terms))
        for each in work.budget.allowances
    }
    if sorted(line.account for line in statement.lines) != sorted(expected):
        yield "The statement does not have one line for each account."
        return
    actual, budget = (
        sum((pair[side] for pair in expected.values()), Fraction(0)) for side in (0, 1)
    )
    rows = [(line, expected[line.account]) for line in statement.lines]
    for line, (spend, allowed) in [*rows, (statement.total, (actual, budget))]:
        if _amounts(line) != [spend, allowed, spend - allowed]:
            yield f"The line of {line.account} does not follow from the ledger and the budget."
    control = _rounded(_exact(work.ledger.control_total), terms)
    if Fraction(statement.rounding_difference.amount) != actual - control:
        yield "The rounding difference does not tie the total to the control total."


def _commentary(work: Submission) -> Iterator[str]:
    threshold = Fraction(work.terms.threshold)
    lines = work.statement.lines
    material = {line.account: line for line in lines if abs(_amounts(line)[2]) >= threshold}
    explained = [each.account for each in work.explanations]
    for account in material:
        if explained.count(account) != 1:
            yield f"{account} needs exactly one explanation."
    for each in work.explanations:
        if each.account in material:
            yield from _support(work, each, material[each.account])
        else:
            yield f"{each.account} has no variance to explain."


def _support(work: Submission, explanation: Explanation, line: Line) -> Iterator[str]:
    own = {t.id: t for t in work.ledger.transactions if t.account == line.account}
    if own and not explanation.evidence:
        yield f"The explanation of {line.account} cites no transaction."
    for name in explanation.evidence:
        if name not in own:
            yield f"{name} is not a transaction of {line.account}."
    cited = [own[name] for name in explanation.evidence if name in own]
    amounts = [*_amounts(line), *(_exact(each.amount) for each in cited)]
    texts = [work.terms.period, line.account, *(f"{each.id} {each.memo}" for each in cited)]
    known = {*map(abs, amounts), *map(_value, FIGURE.findall(" ".join(texts)))}
    for figure in FIGURE.findall(explanation.text):
        if _value(figure) not in known:
            yield f"Neither the line of {line.account} nor its evidence has the figure {figure}."


def _amounts(line: Line) -> list[Fraction]:
    return [Fraction(money.amount) for money in (line.actual, line.budget, line.variance)]


def _value(figure: str) -> Fraction:
    return Fraction(figure.replace(",", ""))


def _exact(amount: str | None) -> Fraction:
    if amount is None:
        raise ValueError("an unknown amount reached the checker")
    return Fraction(amount)


def _rounded(amount: Fraction, terms: Terms) -> Fraction:
    unit = Fraction(1, 10**terms.precision)
    if terms.rounding == "half_even":
        return round(amount / unit) * unit
    return math.floor(abs(amount) / unit + Fraction(1, 2)) * (unit if amount > 0 else -unit)
