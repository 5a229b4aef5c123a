"""What a build wants in its Anthropic workspace: its generated `deployment.py`."""

import runpy
from dataclasses import dataclass

from anthropic.types.beta import (
    AgentCreateParams,
    BetaManagedAgentsScheduleParams,
    EnvironmentCreateParams,
)

from ...contract import Contract

FORMAT = 1
SCHEDULER = "scheduler"


@dataclass
class Plan:
    """Plain data, so that an earlier build's can be kept for `rollback`."""

    owner: str
    """Marks what belongs to this worker and configuration."""
    build_hash: str
    service_url: str | None
    environment: EnvironmentCreateParams
    agents: dict[str, AgentCreateParams]
    """By part: `role ID`, `relay TOOL` or `scheduler`."""
    schedules: dict[str, BetaManagedAgentsScheduleParams]
    vaults: dict[str, str]
    """The vault of each `vault:` secret."""
    format: int = FORMAT


def of(contract: Contract) -> Plan:
    given = runpy.run_path(str(contract.root / "deployment.py"))
    return Plan(
        owner=given["OWNER"],
        build_hash=contract.build_hash,
        service_url=contract.build.service_url,
        environment=given["ENVIRONMENT"],
        agents=given["AGENTS"],
        schedules=given["SCHEDULES"],
        vaults=given["VAULTS"],
    )
