"""Sets the ledger against the budget, in exact decimals. What it cannot be sure of, it refuses.

The types allow 21 digits and 10,000 transactions, so no sum passes the 28 digits of a `Decimal`.
"""

from collections import Counter
from collections.abc import Iterable
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

from models import Books, Line, Money, Reconciliation, Statement, Terms, Variance
from ziac_runtime import Context, PermanentError

ROUNDINGS = {"half_even": ROUND_HALF_EVEN, "half_up": ROUND_HALF_UP}


def reconcile(books: Books, _context: Context) -> Reconciliation:
    terms, budgeted = books.terms, _budgeted(books)
    spent = _spent(books, budgeted)
    actuals = {account: _rounded(spent[account], terms) for account in sorted(budgeted)}
    budgets = {account: _rounded(budgeted[account], terms) for account in actuals}
    lines = [_line(account, actuals[account], budgets[account], terms) for account in actuals]
    # The total is that of the lines as they are shown, so that the statement adds up.
    total = _sum(actuals.values())
    statement = Statement(
        lines=lines,
        total=_line("Total", total, _sum(budgets.values()), terms),
        rounding_difference=_money(total - _rounded(_sum(spent.values()), terms), terms),
    )
    transactions = books.ledger.transactions
    variances = [
        Variance(line=line, transactions=[t for t in transactions if t.account == line.account])
        for line in lines
        if abs(Decimal(line.variance.amount)) >= Decimal(terms.threshold)
    ]
    return Reconciliation(statement=statement, variances=variances)


def _budgeted(books: Books) -> dict[str, Decimal]:
    allowances = books.budget.allowances
    _require_distinct((each.account for each in allowances), "the account", "Budget")
    return {
        each.account: _known(each.amount, each.currency, books, f"`{each.account}`", "Budget")
        for each in allowances
    }


def _spent(books: Books, accounts: Iterable[str]) -> dict[str, Decimal]:
    """An account with no transaction spent nothing: the control total shows that none is lost."""
    ledger, spent = books.ledger, dict.fromkeys(accounts, Decimal(0))
    _require_distinct((each.id for each in ledger.transactions), "the transaction", "Ledger")
    for each in ledger.transactions:
        if each.account not in spent:
            raise PermanentError(f"the budget of `{each.account}` is unknown", "Budget")
        spent[each.account] += _known(each.amount, each.currency, books, f"`{each.id}`", "Ledger")
    control = _known(ledger.control_total, ledger.currency, books, "the control total", "Ledger")
    if difference := _sum(spent.values()) - control:
        message = f"the transactions differ from the control total by {difference:f}"
        raise PermanentError(f"{message} {ledger.currency}", "Ledger")
    return spent


def _known(amount: str | None, currency: str, books: Books, what: str, source: str) -> Decimal:
    if amount is None:
        raise PermanentError(f"the amount of {what} is unknown", source)
    if currency != books.terms.currency:
        raise PermanentError(f"{what} is in {currency}, not {books.terms.currency}", source)
    return Decimal(amount)


def _require_distinct(names: Iterable[str], what: str, source: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise PermanentError(f"{what} `{name}` stands more than once", source)


def _line(account: str, actual: Decimal, budget: Decimal, terms: Terms) -> Line:
    return Line(
        account=account,
        actual=_money(actual, terms),
        budget=_money(budget, terms),
        variance=_money(actual - budget, terms),
    )


def _money(amount: Decimal, terms: Terms) -> Money:
    return Money(
        amount=f"{_rounded(amount, terms):zf}",
        currency=terms.currency,
        precision=terms.precision,
        rounding=terms.rounding,
    )


def _rounded(amount: Decimal, terms: Terms) -> Decimal:
    return amount.quantize(Decimal(1).scaleb(-terms.precision), ROUNDINGS[terms.rounding])


def _sum(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, Decimal(0))
