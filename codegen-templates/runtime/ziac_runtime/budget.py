"""The ceilings of a run, and what a model's tokens cost."""

import functools
import re
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from .contract import Amount, Contract, Price
from .state import Run
from .values import Json, is_object, loads

_CACHE_WRITE, _HOUR_CACHE_WRITE, _CACHE_READ = Decimal("1.25"), Decimal(2), Decimal("0.1")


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

    def beyond(self, counted: "Tokens") -> "Tokens":
        return Tokens(*(max(0, a - b) for a, b in zip(self, counted, strict=True)))

    def plus(self, more: "Tokens") -> "Tokens":
        return Tokens(*(a + b for a, b in zip(self, more, strict=True)))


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


def cost(contract: Contract, model: str, tokens: Tokens) -> Decimal:
    """A model without a price counts as the dearest one known: unknown is not zero."""
    configured = {each.model: each.price for each in contract.build.models.values() if each.price}
    known = {**_list_prices(), **configured}
    prices = {name: p for name, p in known.items() if p.input.currency == currency(contract)}
    price = prices.get(model) or prices.get(re.sub(r"-\d{8}$", "", model))
    price = price or max(prices.values(), key=lambda each: each.output.value, default=None)
    if price is None:
        raise ValueError(f"no model has a price in {currency(contract)}")
    read = (
        tokens.input
        + tokens.cache_write * _CACHE_WRITE
        + tokens.hour_cache_write * _HOUR_CACHE_WRITE
        + tokens.cache_read * _CACHE_READ
    )
    return (read * price.input.value + tokens.output * price.output.value) / 1_000_000


@functools.cache
def _list_prices() -> dict[str, Price]:
    listed = loads(Path(__file__).with_name("prices.json").read_bytes())["models"]
    return {
        name: Price.model_construct(
            input=Amount(Decimal(price["input"]), "USD"),
            output=Amount(Decimal(price["output"]), "USD"),
        )
        for name, price in listed.items()
    }
