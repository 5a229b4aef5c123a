"""Finds or makes a plan's agents and environment. The workspace itself is the only record.

An agent is never updated: a changed definition is another agent. So builds cannot disturb each
other, and an edit in the console reaches no session.
"""

import threading
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol, TypeVar

from anthropic.types.beta import (
    AgentCreateParams,
    BetaEnvironment,
    BetaManagedAgentsAgent,
    BetaManagedAgentsAgentParams,
    EnvironmentCreateParams,
)
from pydantic import BaseModel

from ...errors import WorkerError
from ...values import Json, digest, is_array, is_object
from . import api
from .plan import Plan

PAGE = 100
UNEDITED = 1


class Marked(Protocol):
    @property
    def metadata(self) -> Mapping[str, str]: ...


_Item = TypeVar("_Item", bound=Marked)


class Step(NamedTuple):
    part: str
    action: str
    """`unchanged`, `created`, `updated` or `archived`."""
    id: str


class Workspace:
    def __init__(self, plan: Plan, *, looks_only: bool = False) -> None:
        """With `looks_only`, the steps say what would be done."""
        self.plan = plan
        self.client = api.connect()
        self.looks_only = looks_only
        self.steps: list[Step] = []
        self._found: dict[str, str] = {}
        self._finding = threading.Lock()

    def marks(self, part: str, definition: Json) -> dict[str, str]:
        marks = {"ziac_worker": self.plan.owner, "ziac_part": part, "ziac_api": api.VERSION}
        return marks | {"ziac_digest": digest(definition)}

    def own(self, listed: Iterable[_Item]) -> list[_Item]:
        return [each for each in listed if each.metadata.get("ziac_worker") == self.plan.owner]

    def agent(self, part: str, wanted: AgentCreateParams) -> BetaManagedAgentsAgentParams:
        marks, agents = self.marks(part, wanted), self.client.beta.agents
        with self._finding:
            if marks["ziac_digest"] not in self._found:
                same = (a for a in agents.list(limit=PAGE) if holds(dict(a.metadata), marks))
                found = next((each for each in same if each.version == UNEDITED), None)
                action = "unchanged" if found else "created"
                if not (found or self.looks_only):
                    request: AgentCreateParams = {**wanted, "metadata": marks}
                    found = agents.create(**request)
                self._found[marks["ziac_digest"]] = self.did(
                    part, action, found.id if found else ""
                )
            return {"type": "agent", "id": self._found[marks["ziac_digest"]], "version": UNEDITED}

    def environment(self) -> str:
        """Environments have no versions, so one that was edited is replaced."""
        wanted, environments = self.plan.environment, self.client.beta.environments
        marks = self.marks("environment", wanted)
        with self._finding:
            if "environment" not in self._found:
                same = (e for e in environments.list(limit=PAGE) if holds(dict(e.metadata), marks))
                found = next((each for each in same if holds(each.to_dict(), wanted)), None)
                action = "unchanged" if found else "created"
                if not (found or self.looks_only):
                    request: EnvironmentCreateParams = {**wanted, "metadata": marks}
                    found = environments.create(**request)
                self._found["environment"] = self.did(
                    "environment", action, found.id if found else ""
                )
            return self._found["environment"]

    def vault(self, name: str) -> str:
        """The vault of a `vault:` secret, which must have a credential in force."""
        vault = self.plan.vaults[name]
        if not any(True for _ in self.client.beta.vaults.credentials.list(vault)):
            message = f"the vault of the secret `{name}` holds no credential"
            raise WorkerError("missing_secret", f"{message}; add one to {vault} in the console")
        return self.did(f"vault {name}", "unchanged", vault)

    def read_back(self) -> int:
        """Requires that the workspace returns each definition as it was sent. Counts them."""
        beta = self.client.beta
        environment = beta.environments.retrieve(self.environment())
        require_same("environment", BetaEnvironment, environment, self.plan.environment)
        for part, wanted in self.plan.agents.items():
            agent = beta.agents.retrieve(self.agent(part, wanted)["id"])
            require_same(part, BetaManagedAgentsAgent, agent, {**wanted, "model": {}})
        return len(self.plan.agents) + 1

    def forget(self) -> None:
        """After a failure, as what was found may have been archived since."""
        with self._finding:
            self._found.clear()
            self.steps.clear()

    def did(self, part: str, action: str, identifier: str) -> str:
        self.steps.append(Step(part, action, identifier))
        return identifier


def holds(found: Json, wanted: Json) -> bool:
    """Whether all that is wanted is there. The API adds its defaults to objects, never to lists."""
    if is_object(wanted):
        return is_object(found) and all(holds(found.get(n), value) for n, value in wanted.items())
    if is_array(wanted):
        return is_array(found) and len(found) == len(wanted) and all(map(holds, found, wanted))
    return found == wanted


def require_same(part: str, shape: type[BaseModel], found: BaseModel, wanted: Json) -> None:
    document = found.model_dump(exclude_unset=True, warnings=False)
    api.parsed(shape, document)
    if changed := [name for name, value in wanted.items() if not holds(document.get(name), value)]:
        raise api.drift(f"`{part}` came back with another `{changed[0]}`")
