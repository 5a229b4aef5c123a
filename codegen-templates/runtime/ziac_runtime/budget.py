"""The ceilings of a run, and what a model's tokens cost."""

import functools
import re
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from .contract import Contract
from .errors import WorkerError
from .state import Run, Usage
from .values import Json, is_object, loads

_CACHE_WRITE, _HOUR_CACHE_WRITE = Decimal("1.25"), Decimal(2)
_LONG_INPUT, _LONG_OUTPUT = Decimal(2), Decimal("1.5")


class Tokens(NamedTuple):
    input: int = 0
    output: int = 0
    cache_write: int = 0
    hour_cache_write: int = 0
    cache_read: int = 0

    @staticmethod
    def of(usage: dict[str, Json]) -> "Tokens":
        """From the `usage` of an Anthropic message."""
        by_lifetime = usage.get("cache_creation")
        hour = by_lifetime.get("ephemeral_1h_input_tokens") or 0 if is_object(by_lifetime) else 0
        return Tokens(
            usage.get("input_tokens") or 0,
            usage.get("output_tokens") or 0,
            (usage.get("cache_creation_input_tokens") or hour) - hour,
            hour,
            usage.get("cache_read_input_tokens") or 0,
        )

    @staticmethod
    def of_openai(usage: Json) -> "Tokens | None":
        """From the `usage` of a response or a chat completion, if that is a receipt."""
        if not is_object(usage):
            return None
        side, other = ("input", "output") if "input_tokens" in usage else ("prompt", "completion")
        details = usage.get(f"{side}_tokens_details")
        cache = details if is_object(details) else {}
        read, written = usage.get(f"{side}_tokens"), usage.get(f"{other}_tokens")
        cached, stored = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
        counts = [it for it in (read, written, cached, stored) if type(it) is int and it >= 0]
        # Every request has a prompt, so a count of nothing is a placeholder.
        if len(counts) < 4 or not read or cached + stored > read:
            return None
        return Tokens(read - cached - stored, counts[1], stored, 0, cached)

    def beyond(self, counted: "Tokens") -> "Tokens":
        return Tokens(*(max(0, a - b) for a, b in zip(self, counted, strict=True)))

    def plus(self, more: "Tokens") -> "Tokens":
        return Tokens(*(a + b for a, b in zip(self, more, strict=True)))


def estimate_tokens(byte_count: int) -> int:
    return byte_count // 3


def spent(contract: Contract, run: Run) -> str | None:
    """The ceiling that forbids any further work, if one does."""
    budget, usage = contract.spec.budget, run.usage
    if usage.active_ms >= budget.max_active_duration:
        return f"max_active_duration ({budget.max_active_duration // 1000}s)"
    if budget.max_tokens is not None and usage.tokens and usage.tokens >= budget.max_tokens:
        return f"max_tokens ({budget.max_tokens})"
    if budget.max_cost is not None and usage.cost and usage.cost >= budget.max_cost.value:
        return f"max_cost ({budget.max_cost.value} {budget.max_cost.currency})"
    return None


def currency(contract: Contract) -> str:
    ceiling = contract.spec.budget.max_cost or contract.spec.budget.inbound.max_cost_per_day
    return ceiling.currency if ceiling else "USD"


def money(contract: Contract, value: Decimal) -> str:
    return f"{value.normalize():f} {currency(contract)}"


def shown(contract: Contract, usage: Usage) -> dict[str, Json]:
    """After a request with no receipt, tokens and cost are unknown, which is not zero."""
    unknown = dict.fromkeys(("tokens", "cost") if usage.unmetered else ())
    return usage.model_dump() | {"cost": money(contract, usage.cost)} | unknown


def is_metered(contract: Contract) -> bool:
    """Whether a ceiling rests on what the model uses."""
    budget = contract.spec.budget
    ceilings = (budget.max_tokens, budget.max_cost, budget.inbound.max_cost_per_day)
    return any(ceiling is not None for ceiling in ceilings)


def output_left(contract: Contract, run: Run, model: str) -> int | None:
    """The most that the model may still write, if a ceiling limits that."""
    budget, left = contract.spec.budget, list[int]()
    if budget.max_tokens is not None:
        left.append(budget.max_tokens - run.usage.tokens)
    if budget.max_cost is not None and (each := cost(contract, model, Tokens(output=1))):
        left.append(int((budget.max_cost.value - run.usage.cost) / each))
    return min(left, default=None)


def has_price(contract: Contract, model: str) -> bool:
    return _price(_prices(contract), model) is not None


def cost(contract: Contract, model: str, tokens: Tokens) -> Decimal:
    """Of one request. A model without a price counts as the dearest known: unknown is not zero."""
    prices = _prices(contract)
    price = _price(prices, model) or max(prices.values(), key=lambda it: it.output, default=None)
    if price is None:
        raise WorkerError("no_price", f"give `{model}` a `price` in {currency(contract)}")
    read = (
        tokens.input
        + tokens.cache_write * _CACHE_WRITE
        + tokens.hour_cache_write * _HOUR_CACHE_WRITE
        + tokens.cache_read * price.cache_read
    ) * price.input
    written = tokens.output * price.output
    if price.long_from is not None and sum(tokens) - tokens.output > price.long_from:
        read, written = read * _LONG_INPUT, written * _LONG_OUTPUT
    return (read + written) / 1_000_000


class _Price(BaseModel):
    """Per million tokens."""

    input: Decimal
    output: Decimal
    cache_read: Decimal = Decimal("0.1")
    """As a share of `input`."""
    long_from: int | None = None
    """A request that reads more tokens than this costs more."""


def _price(prices: dict[str, _Price], model: str) -> _Price | None:
    return prices.get(model) or prices.get(re.sub(r"-(\d{8}|\d{4}-\d\d-\d\d)$", "", model))


def _prices(contract: Contract) -> dict[str, _Price]:
    """Those in the worker's currency."""
    wanted = currency(contract)
    prices = dict(_list_prices()) if wanted == "USD" else {}
    for bound in contract.build.models.values():
        if bound.price and bound.price.input.currency == wanted:
            price = _Price(input=bound.price.input.value, output=bound.price.output.value)
            # Elsewhere the discount differs by model, and a guess could fall short.
            price.cache_read = price.cache_read if bound.provider == "anthropic" else Decimal(1)
            prices[bound.model] = price
    return prices


@functools.cache
def _list_prices() -> dict[str, _Price]:
    listed = loads(Path(__file__).with_name("prices.json").read_bytes())["models"]
    return {name: _Price.model_validate(price) for name, price in listed.items()}
