"""Brings a workspace to a plan. Every step looks first, so a second run changes nothing."""

from dataclasses import asdict

from anthropic.types.beta import (
    BetaManagedAgentsDeployment,
    BetaManagedAgentsScheduleParams,
    DeploymentCreateParams,
)

from ... import tokens
from ...errors import WorkerError
from ...state import now
from ...values import Json
from ...worker import Worker
from . import api, plan, sessions
from .plan import SCHEDULER, Plan
from .workspace import PAGE, Step, Workspace, holds

_TOKEN = "managed-schedule"
_DAY_MS = 86_400_000
_TOKEN_MS, _RENEW_MS = 365 * _DAY_MS, 60 * _DAY_MS
_HEARTBEAT_CENTS = 25
_RELEASES_KEPT = 20


def deploy(worker: Worker, *, looks_only: bool = False) -> tuple[Plan, list[Step]]:
    wanted = plan.of(worker.contract)
    if not looks_only:
        # Kept first, so that a deploy which fails halfway can be rolled back.
        api.connect()
        with worker.database.transaction():
            others = [each for each in _releases(worker) if each.build_hash != wanted.build_hash]
            kept = [asdict(each) for each in [*others, wanted][-_RELEASES_KEPT:]]
            worker.store.put("managed", "releases", kept)
    return wanted, _apply(worker, Workspace(wanted, looks_only=looks_only))


def roll_back(worker: Worker, to: str | None) -> tuple[Plan, list[Step]]:
    """To the build that was deployed before this one, or to one named by the start of its hash."""
    with worker.database.transaction():
        releases = _releases(worker)
    builds = [each.build_hash.removeprefix("sha256:") for each in releases]
    own = worker.contract.build_hash.removeprefix("sha256:")
    if to is None:
        found = releases[: builds.index(own) if own in builds else None][-1:]
    else:
        start = to.removeprefix("sha256:")
        found = [
            each for each, name in zip(releases, builds, strict=True) if name.startswith(start)
        ]
    if len(found) != 1:
        known = ", ".join(name[:12] for name in builds) or "none"
        what = "no earlier build" if to is None else "not exactly one such build"
        raise WorkerError("unknown_build", f"{what} was deployed from this state; it has: {known}")
    return found[0], _apply(worker, Workspace(found[0]))


def undeploy(worker: Worker) -> tuple[Plan, list[Step]]:
    """Archives all that any build of this configuration made. Its schedules go first."""
    workspace = Workspace(plan.of(worker.contract))
    beta = workspace.client.beta
    with api.calling():
        for kind in (beta.deployments, beta.agents, beta.environments, beta.vaults):
            for each in workspace.own(kind.list(limit=PAGE)):
                kind.archive(each.id)
                workspace.did(each.metadata["ziac_part"], "archived", each.id)
    _revoke(worker)
    return workspace.plan, workspace.steps


def schedules_of(workspace: Workspace) -> list[BetaManagedAgentsDeployment]:
    return workspace.own(workspace.client.beta.deployments.list(limit=PAGE))


def _releases(worker: Worker) -> list[Plan]:
    stored: list[Json] = worker.store.get("managed", "releases") or []
    if any(each["format"] > plan.FORMAT for each in stored):
        raise WorkerError("newer_store", "a newer ziac deployed this worker; build it with that")
    return [Plan(**each) for each in stored]


def _apply(worker: Worker, workspace: Workspace) -> list[Step]:
    wanted = workspace.plan
    with api.calling():
        for name in wanted.vaults:
            workspace.vault(name)
        workspace.environment()
        for part, agent in wanted.agents.items():
            workspace.agent(part, agent)
        spare = schedules_of(workspace)
        vault = _schedule_vault(worker, workspace) if wanted.schedules else ""
        for trigger, schedule in wanted.schedules.items():
            part = f"schedule {trigger}"
            found = next((each for each in spare if each.metadata["ziac_part"] == part), None)
            spare = [each for each in spare if each is not found]
            _schedule(workspace, part, schedule, vault, found)
        for each in spare:
            if not workspace.looks_only:
                workspace.client.beta.deployments.archive(each.id)
            workspace.did(each.metadata["ziac_part"], "archived", each.id)
    if not (wanted.schedules or workspace.looks_only):
        _revoke(worker)
    return workspace.steps


def _schedule(
    workspace: Workspace,
    part: str,
    schedule: BetaManagedAgentsScheduleParams,
    vault: str,
    found: BetaManagedAgentsDeployment | None,
) -> None:
    deployments = workspace.client.beta.deployments
    wanted: DeploymentCreateParams = {
        "name": f"{workspace.plan.owner} {part}",
        "agent": workspace.agent(SCHEDULER, workspace.plan.agents[SCHEDULER]),
        "environment_id": workspace.environment(),
        "initial_events": [
            {"type": "user.message", "content": [{"type": "text", "text": "It is time."}]}
        ],
        "schedule": schedule,
        "vault_ids": [vault],
        "budget": sessions.limit(_HEARTBEAT_CENTS),
        "metadata": workspace.marks(part, schedule),
    }
    if found is None:
        made = None if workspace.looks_only else deployments.create(**wanted)
        workspace.did(part, "created", made.id if made else "")
        return
    is_same = holds(found.to_dict(warnings=False), wanted)
    # A person's pause stands. One for an error is lifted, as its cause has just been put right.
    is_stuck = found.paused_reason is not None and found.paused_reason.type != "manual"
    if not (is_same or workspace.looks_only):
        changes: Json = wanted
        deployments.update(found.id, **changes)
    if is_stuck and not workspace.looks_only:
        deployments.unpause(found.id)
    workspace.did(part, "unchanged" if is_same and not is_stuck else "updated", found.id)


def _schedule_vault(worker: Worker, workspace: Workspace) -> str:
    """A vault with a `scheduler` token for the service, which is renewed before it expires."""
    vaults, url, part = (
        workspace.client.beta.vaults,
        workspace.plan.service_url or "",
        "schedule token",
    )
    vault = next(iter(workspace.own(vaults.list(limit=PAGE))), None)
    held = list(vaults.credentials.list(vault.id)) if vault else []
    token = next((each for each in tokens.issued(worker) if each.name == _TOKEN), None)
    is_fresh = token is not None and token.expires_at > now() + _RENEW_MS
    marks = workspace.marks(part, [url, token and token.digest])
    if vault and is_fresh and [dict(each.metadata) for each in held] == [marks]:
        return workspace.did(part, "unchanged", vault.id)
    action = "updated" if vault else "created"
    if workspace.looks_only:
        return workspace.did(part, action, vault.id if vault else "")
    name = f"{workspace.plan.owner} {part}"
    vault = vault or vaults.create(display_name=name, metadata=workspace.marks(part, None))
    for each in held:
        vaults.credentials.archive(each.id, vault_id=vault.id)
    _revoke(worker)
    token, text = tokens.issue(worker, _TOKEN, _TOKEN_MS, access="scheduler")
    vaults.credentials.create(
        vault.id,
        auth={"type": "static_bearer", "mcp_server_url": url, "token": text},
        metadata=workspace.marks(part, [url, token.digest]),
    )
    return workspace.did(part, action, vault.id)


def _revoke(worker: Worker) -> None:
    if any(each.name == _TOKEN for each in tokens.issued(worker)):
        tokens.revoke(worker, _TOKEN)
