"""Hands a call to the code that the build binds, or to its stand-in in a scenario."""

import re
from collections.abc import Callable

from .contract import Contract
from .credentials import secret
from .delegation import grants, metering
from .errors import PermanentError, Unauthorized, WorkerError
from .samples import sample
from .sandbox import Answer
from .state import Call, Run
from .values import Json
from .worker import Worker


def run_action(
    worker: Worker,
    run: Run | None,
    action: str,
    value: Json,
    answer: Answer,
    deadline: int,
    check: Callable[[], object] = lambda: None,
) -> Json:
    target = {"function": worker.contract.build.bindings.actions[action]}
    return worker.sandbox.run(request(worker, run, target, value), answer, deadline, check)


def prepare_tool(worker: Worker, run: Run, call: Call) -> Callable[[Answer, int], Json]:
    """The call, ready to make. What is missing is found here, before any intent is stored."""
    contract = worker.contract
    tool, binding = contract.tools[call.tool], contract.build.bindings.tools[call.tool]
    rehearsal = worker.rehearsal
    is_real = rehearsal is None or (
        tool.effect == "read" and (rehearsal.live or (binding.function and not binding.secrets))
    )

    def make(answer: Answer, deadline: int) -> Json:
        if rehearsal:
            with worker.database.transaction():
                earlier = worker.store.add("binding_calls", call.tool) - 1
            scripted = rehearsal.scenario.tools.get(call.tool, [])
            if earlier < len(scripted):
                return scripted[earlier]
            if not is_real and binding.test is None:
                return _sample_output(worker, call.tool)
        if in_vault:
            from .adapters.managed import relay

            return relay.call_tool(worker, run.id, call, in_vault, deadline)
        return run_tool(worker, message, answer, deadline)

    target = binding.model_dump(include={"function", "url", "command"}, exclude_none=True)
    if binding.worker is not None:
        target["order"] = grants.order(contract, run, tool, binding.worker)
    message = request(worker, run, target if is_real else {"function": binding.test}, call.input)
    in_vault = next(filter(contract.is_in_vault, binding.secrets), None)
    # A call that a vault signs goes through a session, and would lose its grant.
    in_vault = in_vault if is_real and binding.worker is None else None
    message |= _of_tool(worker, call, binding.secrets if is_real and not in_vault else [])
    return make


def prepare_reconcile(worker: Worker, run: Run, call: Call) -> dict[str, Json] | None:
    """The request for `NAME_reconcile`, if the tool has one. A delegate is asked itself."""
    contract, message = worker.contract, _beside_tool(worker, run, call, "reconcile")
    binding = contract.build.bindings.tools[call.tool]
    if binding.worker is not None and not worker.rehearsal:
        order = grants.order(contract, run, contract.tools[call.tool], binding.worker)
        target = {"url": binding.url, "order": order | {"only_look": True}}
        message = request(worker, run, target, call.input)
    return message and message | _of_tool(worker, call, binding.secrets)


def prepare_settled(worker: Worker, run: Run, call: Call, output: Json) -> dict[str, Json] | None:
    """The request for `NAME_settled`. It only writes resources, so it gets no secret."""
    message = _beside_tool(worker, run, call, "settled")
    return message and message | _of_tool(worker, call, []) | {"more": [output]}


def _beside_tool(worker: Worker, run: Run, call: Call, suffix: str) -> dict[str, Json] | None:
    """The request for `NAME_SUFFIX` beside the tool's function, if its file has that name."""
    binding = worker.contract.build.bindings.tools.get(call.tool)
    if binding is None or binding.function is None or worker.rehearsal:
        return None
    path, _, name = binding.function.rpartition(":")
    source = (worker.contract.root / "bound" / path).read_bytes()
    if not re.search(rf"\b{name}_{suffix}\b".encode(), source):
        return None
    return request(worker, run, {"function": f"{binding.function}_{suffix}"}, call.input)


def run_tool(worker: Worker, message: dict[str, Json], answer: Answer, deadline: int) -> Json:
    """Runs a prepared request, with an access token in place of a credential for signing in."""
    name, secrets = worker.contract.sign_in_secret(message["tool"]), message["secrets"]

    def run(request: dict[str, Json]) -> Json:
        if "order" in request:
            return metering.run(worker, request, deadline)
        return worker.sandbox.run(request, answer, deadline)

    def run_with(token: str) -> Json:
        return run(message | {"secrets": secrets | {name: token}})

    if name not in secrets or is_ready_token(worker.contract, message["tool"], secrets[name]):
        return run(message)
    from .oauth import SignIn

    try:
        sign_in = SignIn(worker, name or "", secrets[name])
    except WorkerError as error:
        raise PermanentError(error.message) from None
    token = sign_in.token()
    try:
        return run_with(token)
    except Unauthorized:
        return run_with(sign_in.token(rejected=token))


def is_ready_token(contract: Contract, tool: str, value: str) -> bool:
    """Some services give a service account a token that needs no trading."""
    return contract.tools[tool].auth == "service_account" and not value.lstrip().startswith("{")


def request(
    worker: Worker, run: Run | None, target: dict[str, Json], value: Json
) -> dict[str, Json]:
    return {
        **target,
        "value": value,
        "run_id": run.id if run else "",
        "customer": run.customer if run else worker.contract.customer,
        "iteration": run.usage.iterations if run else 1,
        "operation_id": "",
        "secrets": {},
        "settings": worker.contract.spec.settings,
        "state_dir": str(worker.files(run.customer if run else worker.contract.customer)),
        "workspace": str(worker.workspace(run.id if run else "schedules")),
        "repository": str(worker.repository or "") if run else "",
    }


def _of_tool(worker: Worker, call: Call, names: list[str]) -> dict[str, Json]:
    secrets = {name: secret(worker.contract, worker.state_dir, name) for name in names}
    kind = worker.contract.tools[call.tool].kind
    return {"tool": call.tool, "kind": kind, "operation_id": call.operation, "secrets": secrets}


def _sample_output(worker: Worker, tool: str) -> Json:
    try:
        return sample(worker.contract.types, worker.contract.tools[tool].output)
    except LookupError as error:
        remedy = "give one under the scenario's `tools`, or in the type's `examples`"
        raise PermanentError(f"no sample fits the output of `{tool}`; {remedy}") from error
