"""The commands that a company has beside a worker's."""

import argparse
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path

from .. import console, decisions, deployments, people, submissions, terminal
from ..console import Add, Arguments, Command
from ..contract import Contract
from ..driver import Driver
from ..errors import WorkerError
from ..people import Person
from ..upkeep import pausing
from ..values import Json, is_object, pretty
from ..worker import Worker
from . import acts, books, cycle, fleet, hiring, printing, proposals, sheets
from .charter import Assignment
from .office import PROPOSAL, Company
from .tasks import Task

Driving = Callable[[Contract, Path | None], AbstractContextManager[Driver]]
_Act = Callable[[Company, Person, Arguments], Task | str]
_OF_THE_FLEET: dict[str, Callable[[Worker], object]] = {
    "pause": pausing.pause,
    "resume": pausing.resume,
    "deploy": partial(deployments.take_over, even_if_replaced=True),
}
_OF_WORKERS = ("mcp", "chat", "run", "typecheck", "eval", "smoke", "qualify")


def register(add: Add, usual: Mapping[str, argparse.ArgumentParser], driving: Driving) -> None:
    def command(
        name: str, handler: Callable[[Company, Arguments], int], purpose: str
    ) -> argparse.ArgumentParser:
        return add(name, partial(_with_company, handler), purpose)

    def act(name: str, handler: _Act, purpose: str, subject: str | None) -> argparse.ArgumentParser:
        parser = command(name, partial(_as_person, handler), purpose)
        parser.add_argument("--as", dest="identity", help="a reviewer's member, or the owner")
        if subject:
            parser.add_argument(subject)
        return parser

    org = command("org", _org, "show the company, or one part of it")
    org.add_argument("kind", nargs="?", choices=list(sheets.KINDS), default="company")
    org.add_argument("id", nargs="?", default="", help="for `tasks`, a stage such as open or board")
    org.add_argument("--after", default="", help="where a long list goes on")
    add("tick", partial(_tick, driving), "publish what is approved, then do one tick now")
    command("audit", _audit, "replay the ledger against every balance")
    post = act("post", _post, "post a task", "title")
    for name in ("brief", "team", "role", "change-class"):
        post.add_argument(f"--{name}", required=True)
    post.add_argument("--file", action="append", default=[], help="one that it may change")
    post.add_argument("--project", help="the project that it is part of")
    act(
        "accept",
        lambda c, p, a: acts.accept(c, p, a.task),
        "take a job from the work board",
        "task",
    )
    submit = act("submit", _submit, "hand in a job that you accepted", "task")
    modify = act("modify", _modify, "change a proposal, which voids its approvals", "task")
    for parser in (submit, modify):
        parser.add_argument(
            "result", type=Path, help="a JSON file, in the form of a worker's result"
        )
    act(
        "comment", lambda c, p, a: acts.comment(c, p, a.task, a.text), "comment on a task", "task"
    ).add_argument("text")
    act("reopen", lambda c, p, a: acts.reopen(c, p, a.task), "try a rejected task again", "task")
    act("drop", lambda c, p, a: acts.drop(c, p, a.task), "give a task up", "task")
    hire = act("hire", _hire, "hire an employee from another's allowance", "employee")
    for name in ("by", "role", "allowance"):
        hire.add_argument(f"--{name}", required=True)
    hire.add_argument("--team", help="by default the hirer's")
    seat = act("seat", _seat, "change how an employee's seat is filled, or resume it", "employee")
    seat.add_argument("--fill", choices=("ai", "human"))
    seat.add_argument("--disclose", action=argparse.BooleanOptionalAction)
    seat.add_argument("--resume", action="store_true", help="after a missing or over-cap receipt")
    batch = command("approve-batch", _approve_batch, "approve a change class's proposals together")
    batch.add_argument("change_class")
    batch.add_argument("--as", dest="identity", help="who you are among the members")
    batch.add_argument("--key", type=Path, help="your SSH key, if the charter lists one")
    worker = command("worker", _worker, "run a command of a role's own worker")
    worker.add_argument("role")
    worker.add_argument("words", nargs=argparse.REMAINDER)
    for name, switch in _OF_THE_FLEET.items():
        usual[name].set_defaults(
            handler=partial(_for_fleet, usual[name].get_default("handler"), switch)
        )
    for name in usual.keys() & _OF_WORKERS:
        usual[name].set_defaults(handler=_refuse)


def _with_company(
    handler: Callable[[Company, Arguments], int], contract: Contract, arguments: Arguments
) -> int:
    with closing(Worker(contract)) as worker:
        hiring.follow_charter(company := Company(worker))
        return handler(company, arguments)


def _as_person(handler: _Act, company: Company, arguments: Arguments) -> int:
    terminal.refuse_under_host(arguments.command)
    known = people.everyone(company.worker.contract)
    identity = terminal.one_of(
        list(known), arguments.identity, "this is for reviewers and the owner"
    )
    done = handler(company, known[identity], arguments)
    kind, name = ("task", done.id) if isinstance(done, Task) else ("employee", done)
    return _show(company, arguments, kind, name, "")


def _show(company: Company, arguments: Arguments, kind: str, name: str, after: str) -> int:
    view, sheet = sheets.show(company, kind, name, after)
    console.report(
        arguments, view, [*printing.lines(sheet), *printing.changes(view.get("changes", []))]
    )
    return 0


def _org(company: Company, arguments: Arguments) -> int:
    return _show(company, arguments, arguments.kind, arguments.id, arguments.after)


def _tick(driving: Driving, contract: Contract, arguments: Arguments) -> int:
    with driving(contract, None) as driver:
        company = Company(driver.worker)

        def drive_proposals() -> None:
            with company.transaction():
                due = [company.store.load(run_id) for run_id in company.store.due()]
            driver.drive(run.id for run in due if run.trigger == PROPOSAL)

        driver.take_over()
        drive_proposals()
        done = cycle.tick(company)
        drive_proposals()
    line = f"Jobs assigned: {done.assigned}. Jobs settled: {done.settled}."
    console.report(
        arguments, done.summary(), [f"Nothing was done: {done.skipped}." if done.skipped else line]
    )
    return console.report_faults(done.faults)


def _audit(company: Company, arguments: Arguments) -> int:
    found = books.audit(company)
    sums = ", ".join(
        f"{books.credits(found[name])} {name}" for name in ("spent", "held", "remaining")
    )
    balanced = (
        f"All {found['entries']:,} entries agree: of {books.credits(found['funded'])}, {sums}."
    )
    console.report(arguments, found, found["faults"] or [balanced])
    return 0 if found["ok"] else 1


def _post(company: Company, person: Person, arguments: Arguments) -> Task:
    what = Assignment.model_validate(vars(arguments))
    return acts.post(company, person, what, arguments.file, arguments.project)


def _result(file: Path) -> Json:
    if not is_object(result := submissions.parse(file.read_bytes())):
        raise WorkerError("bad_result", f"{file} must hold a JSON object")
    return result


def _submit(company: Company, person: Person, arguments: Arguments) -> Task:
    return acts.submit(company, person, arguments.task, _result(arguments.result))


def _modify(company: Company, person: Person, arguments: Arguments) -> Task:
    return acts.modify(company, person, arguments.task, _result(arguments.result))


def _hire(company: Company, person: Person, arguments: Arguments) -> str:
    terms = (arguments.role, arguments.allowance, arguments.team)
    acts.hire(company, person, arguments.by, arguments.employee, *terms)
    return arguments.employee


def _seat(company: Company, person: Person, arguments: Arguments) -> str:
    changes = (arguments.fill, arguments.disclose, arguments.resume)
    acts.change_seat(company, person, arguments.employee, *changes)
    return arguments.employee


def _approve_batch(company: Company, arguments: Arguments) -> int:
    terminal.require_person("approve-batch")
    reviewer = company.charter.spec.publish.reviewer
    members = list(company.worker.contract.members(reviewer))
    identity = terminal.one_of(members, arguments.identity, f"`{reviewer}` decides this")
    with company.transaction():
        batch = proposals.batch(company, arguments.change_class, identity)
    if not batch:
        raise WorkerError("not_pending", f"no proposal of that class waits for {identity}")
    for each in batch:
        print("", *printing.proposal(each.approval.calls[0].input), sep="\n")
    guard = company.charter.classes[arguments.change_class].guard.model_dump(exclude_defaults=True)
    print(f"\nEach meets the guard of `{arguments.change_class}`:\n{pretty(guard)}")
    print(f"You are approving {len(batch)} as {identity}.")
    terminal.confirm("approve-batch")
    for task, approval in batch:
        signature = arguments.key and decisions.sign(approval, "approved", identity, arguments.key)
        proposals.approve_in_batch(company, task, approval, identity, signature)
        print(f"Approved {task.id}.")
    return 0


def _worker(company: Company, arguments: Arguments) -> int:
    program, variables = fleet.command(company, fleet.root_of(company, arguments.role))
    company.worker.close()
    os.execve(program[0], [*program, *arguments.words], variables)


def _for_fleet(
    usual: Command, switch: Callable[[Worker], object], contract: Contract, arguments: Arguments
) -> int:
    status = usual(contract, arguments)
    with closing(Worker(contract)) as office:
        company = Company(office)
        for root in fleet.roots(company):
            # One that is broken must not keep a halt from the rest.
            try:
                with fleet.opened(company, root) as worker:
                    switch(worker)
            except (WorkerError, OSError) as error:
                console.complain(f"the worker in {root}: {error}")
                status = 1
    return status


def _refuse(contract: Contract, arguments: Arguments) -> int:
    message = (
        f"a company has no `{arguments.command}`; use `post`, or `worker ROLE {arguments.command}`"
    )
    raise WorkerError("bad_call", message)
