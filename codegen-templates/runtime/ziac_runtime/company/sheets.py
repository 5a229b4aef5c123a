"""The org view in words and tables, which the terminal and the pages both show."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..inbox.display import moment
from ..values import Json
from . import views
from .books import HELD, OWNER, SPENT, credits
from .office import Company
from .views import View

STAGES = {
    "open": "Open",
    "working": "Being worked on",
    "executing": "Executing",
    "board": "On the work board",
    "inspecting": "Awaiting its checks",
    "unreviewed": "Awaiting review",
    "reviewing": "In review",
    "proposed": "Awaiting approval",
    "accepted": "Accepted",
    "rejected": "Rejected",
    "divided": "Divided",
}
_TONES = {
    "accepted": "approved",
    "closed": "approved",
    "active": "running",
    "rejected": "rejected",
    "proposed": "pending",
    "assemble": "expired",
}


class Cell(NamedTuple):
    text: str
    link: str | None = None
    """From the inbox's root."""
    tone: str | None = None
    """Makes it a label, of this class of the stylesheet."""


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    empty: str = "None."
    next: str | None = None


class Sheet(NamedTuple):
    title: str
    trail: list[Cell]
    facts: list[tuple[str, Cell]]
    tables: list[Table]


def show(company: Company, kind: str, name: str, after: str) -> tuple[View, Sheet]:
    look, word = KINDS[kind]
    with company.transaction():
        view = look(company, name, after)
    return view, word(view)


def _company(view: View) -> Sheet:
    departments = [
        [
            _link("department", each["id"], each["title"]),
            *_counts(each),
            Cell(str(len(each["teams"]))),
        ]
        for each in view["departments"]
    ]
    stages = [
        [_link("tasks", name, STAGES[name]), Cell(f"{n:,}")]
        for name, n in view["tasks"].items()
        if n
    ]
    facts = [("State", Cell("Paused: nothing starts until `resume`"))] if view["paused"] else []
    return Sheet(
        view["name"],
        [],
        facts + _scale(view),
        [
            Table("Departments", ["Department", "Chartered", "Active", "Teams"], departments),
            _employees("Employees outside the teams", view["staff"]),
            _projects("Projects", view["projects"]),
            Table("Tasks", ["Stage", "Tasks"], stages),
        ],
    )


def _department(view: View) -> Sheet:
    rows = [
        [_link("team", t["id"], t["title"]), _state(t["staffing"]), *_staff(t), *_counts(t)]
        for t in view["teams"]
    ]
    columns = ["Team", "Staffing", "Lead", "Reviewer", "Chartered", "Active"]
    facts = list(zip(columns[4:], _counts(view), strict=True))
    return Sheet(
        f"Department: {view['title']}", _trail(view), facts, [Table("Teams", columns, rows)]
    )


def _team(view: View) -> Sheet:
    staffing = Cell(f"{view['staffing'].capitalize()}: {view['staffing_reason']}")
    labels = ["Lead", "Reviewer", "Chartered", "Active", "Staffing"]
    facts = list(zip(labels, [*_staff(view), *_counts(view), staffing], strict=True))
    return Sheet(
        f"Team: {view['title']}", _trail(view), facts, [_employees("Employees", view["members"])]
    )


def _employee(view: View) -> Sheet:
    last, why = view["last"], view["not_executable"]
    facts = [
        ("Role", Cell(view["role"])),
        ("Manager", _link("employee", view["manager"])),
        ("Filled by", Cell("An AI" if view["is_ai"] else "A person")),
        (
            "Says unasked that it is an AI",
            Cell("Yes" if view["is_ai"] and view["disclose"] else "No"),
        ),
        ("State", _state(view["state"])),
        ("Readiness", Cell(f"Not executable: {why}" if why else "Ready")),
        ("Budget remaining", Cell(_credits(view["remaining"]))),
        ("Set aside for open jobs", Cell(_credits(view["held"]))),
        *(("Current task", _named(job)) for job in view["current"]),
        *([] if view["current"] else [("Current task", Cell("None"))]),
        ("Did last", _named(last) if last else Cell("Nothing yet")),
        ("How that went", Cell(_sentence(last["outcome"]) if last else "—")),
        ("What that cost", Cell(_cost(last) if last else "—")),
    ]
    return Sheet(
        f"Employee: {view['id']}", _trail(view), facts, [_ledger("Ledger", view["ledger"])]
    )


def _project(view: View) -> Sheet:
    facts = [("State", _state(view["state"])), ("Conditions met", _met(view))]
    facts += [("Part of", _link("project", view["part_of"]))] if view["part_of"] else []
    tables = [_projects("Parts", view["parts"])] if view["parts"] else []
    tables += [_tasks(view["tasks"])] if view["tasks"]["total"] or not tables else []
    return Sheet(f"Project: {view['title']}", _trail({}), facts, tables)


def _stage(view: View) -> Sheet:
    return Sheet(STAGES[view["stage"]], _trail({}), [], [_tasks(view["tasks"])])


def _task(view: View) -> Sheet:
    facts = [
        ("Stage", _state(view["stage"])),
        ("Employee", _link("employee", view["employee"])),
        ("Cost so far", Cell(_credits(view["cost"]))),
        ("Project", _link("project", view["project"])),
        ("Change class", Cell(view["change_class"])),
        *([("Why", Cell(view["reason"]))] if view["reason"] else []),
        ("Brief", Cell(view["brief"])),
        ("Files", Cell("\n".join(view["files"]) or "Any that its class allows")),
    ]
    if (job := view["open_job"]) and job["fill"] == "human":
        facts.append(("Accepted by", Cell(job["person"] or "Nobody yet")))
        facts += [("Its copy", Cell(job["brief"]["copy"]))] if job["kind"] == "work" else []
    facts += [("Earlier feedback", Cell("\n".join(view["feedback"])))] if view["feedback"] else []
    facts += [("The employee says", Cell(view["summary"]))] if view["summary"] else []
    facts += [("The reviewer says", Cell(view["reviewer"]))] if view["reviewer"] else []
    if proposal := view["proposal"]:
        given = [each["identity"] for each in view["approvals"] if each["decision"] == "approved"]
        waiting = [each["id"] for each in view["approvals"] if each["decision"] == "pending"]
        text = f"{len(given)} of {view['approvals_needed']} approvals"
        text += f" ({', '.join(given)})" if given else ""
        text += f"; request {waiting[0]} waits" if waiting else f"; {proposal['status']}"
        facts.append(
            (
                "Proposal",
                Cell(text, f"requests/{waiting[0]}" if waiting else f"runs/{proposal['run']}"),
            )
        )
    return Sheet(
        f"Task {view['id']}: {view['title']}",
        _trail(view),
        facts,
        [t for t in _evidence(view) if t.rows],
    )


def _evidence(view: View) -> list[Table]:
    jobs = [
        [
            Cell(j["kind"].capitalize()),
            _link("employee", j["employee"]),
            Cell(_doer(j)),
            Cell(_sentence(j["outcome"])),
            Cell(_cost(j)),
        ]
        for j in view["jobs"]
    ]
    checks = [
        [Cell(f["check"]), _verdict(f["passed"], "Passed", "Failed"), Cell(f["detail"])]
        for f in view["findings"]
    ]
    claims = [
        [
            Cell(claim["text"]),
            Cell(f"{claim['file']}: “{claim['passage']}”"),
            _verdict(claim.get("supported"), "Supported", "Unsupported"),
            Cell(claim.get("reason", "")),
        ]
        for claim in view["claims"]
    ]
    comments = [[Cell(moment(c["at"])), Cell(c["by"]), Cell(c["text"])] for c in view["comments"]]
    return [
        Table("Jobs", ["Job", "Employee", "Done by", "Outcome", "Cost"], jobs),
        Table("Evidence: guards and checks", ["Check", "Result", "Detail"], checks),
        Table("Evidence: claims", ["Claim", "Passage", "Verdict", "Reason"], claims),
        Table("Comments", ["When", "Who", "Comment"], comments),
    ]


def _whole_ledger(view: View) -> Sheet:
    return Sheet("Ledger", _trail({}), [], [_ledger("Entries", view["ledger"])])


def _usage(view: View) -> Sheet:
    counts = [
        ("Tasks worked on", view["tasks_worked_on"]),
        ("Tasks accepted", view["accepted"]),
        ("Tokens charged", view["tokens"]["charged"]),
        ("Tokens used but not charged", view["tokens"]["uncharged"]),
        *((f"Jobs done by {kind}", n) for kind, n in view["jobs"].items()),
    ]
    facts = _scale(view) + [(label, Cell(f"{n:,}")) for label, n in counts]
    return Sheet("Usage", _trail({}), facts, [_ledger("Rejections", view["rejections"])])


def _scale(view: View) -> list[tuple[str, Cell]]:
    money, each = view["money"], view["cost_per_task"]
    return [
        ("Employees chartered", Cell(f"{view['chartered']:,}")),
        ("Employees active", Cell(f"{view['active']:,} of at most {view['max_active']:,}")),
        ("Measured cost per task", Cell("No task yet" if each is None else _credits(each))),
        ("Spent", Cell(_credits(money["spent"]))),
        ("Set aside", Cell(_credits(money["held"]))),
        ("Remaining", Cell(_credits(money["remaining"]))),
    ]


def _employees(title: str, page: View) -> Table:
    def row(each: View) -> list[Cell]:
        last, now = each["last"], [job["task"] for job in each["current"]]
        state = _state(each["state"])
        if each["not_executable"]:
            state = Cell(f"{state.text}, not executable", tone="expired")
        return [
            _link("employee", each["id"]),
            Cell(each["role"] + ("" if each["is_ai"] else " (a person)")),
            _link("employee", each["manager"]),
            state,
            Cell(credits(each["remaining"])),
            _link("task", now[0] if now else None, ", ".join(now)),
            _link(
                "task",
                last and last["task"],
                last and f"{last['task']}: {last['outcome'].partition(':')[0]}",
            ),
            Cell(credits(last["cost"]) if last else "—"),
        ]

    columns = ["Employee", "Role", "Manager", "State", "Remaining", "Task", "Did last", "It cost"]
    return _paged(f"{title} ({page['total']:,} chartered)", columns, page, row)


def _projects(title: str, gates: Iterable[View]) -> Table:
    rows = [
        [_link("project", g["id"]), Cell(g["title"]), _state(g["state"]), _met(g)] for g in gates
    ]
    return Table(title, ["Project", "Title", "State", "Conditions met"], rows)


def _tasks(page: View) -> Table:
    def row(task: View) -> list[Cell]:
        who, cost = _link("employee", task["employee"]), Cell(credits(task["cost"]))
        named = _link("task", task["id"], f"{task['id']}: {task['title']}")
        return [named, _state(task["stage"]), who, cost, Cell(task["reason"] or "")]

    return _paged("Tasks", ["Task", "Stage", "Employee", "Cost", "Why"], page, row)


def _ledger(title: str, page: View) -> Table:
    def row(entry: View) -> list[Cell]:
        source, target = entry["source"], entry["target"]
        details = {
            "allocated": f"From {'the owner' if source == OWNER else source} to {target}.",
            "returned": f"From {source} to {'the owner' if target == OWNER else target}.",
            "reserved": f"For up to {entry['tokens']:,} tokens.",
            "charged": f"For {entry['tokens']:,} tokens.",
            "refunded": "What was set aside and not spent.",
        }
        whose = entry["employee"] or (source if target in (HELD, SPENT, OWNER) else target)
        return [
            Cell(moment(entry["at"])),
            _link("employee", whose),
            Cell(entry["kind"].capitalize()),
            Cell(credits(entry["amount"]) if entry["kind"] in details else ""),
            _link("task", entry["task"]),
            Cell(f"{details.get(entry['kind'], '')} {_sentence(entry['note'])}".strip()),
        ]

    return _paged(title, ["When", "Employee", "Entry", "Credits", "Task", "Detail"], page, row)


def _paged(title: str, columns: list[str], page: View, row: Callable[[View], list[Cell]]) -> Table:
    return Table(title, columns, [row(item) for item in page["items"]], next=page["next"])


def _trail(view: View) -> list[Cell]:
    above = (_link(kind, view[kind]) for kind in ("department", "team") if view.get(kind))
    return [Cell("Company", "org"), *above]


def _link(kind: str, name: str | None, text: str | None = None) -> Cell:
    return Cell(text or name, f"org/{kind}/{name}") if name else Cell("—")


def _named(job: View) -> Cell:
    verb = "Review of" if job["kind"] == "review" else "Work on"
    return _link("task", job["task"], f"{verb} {job['task']}: {job['title']}")


def _state(name: str) -> Cell:
    return Cell(STAGES.get(name, name.capitalize()), tone=_TONES.get(name, ""))


def _verdict(passed: Json, yes: str, no: str) -> Cell:
    if passed is None:
        return Cell("Not judged", tone="")
    return Cell(yes, tone="approved") if passed else Cell(no, tone="rejected")


def _staff(team: View) -> list[Cell]:
    return [_link("employee", team["lead"]), _link("employee", team["reviewer"])]


def _counts(view: View) -> list[Cell]:
    return [Cell(f"{view['chartered']:,}"), Cell(f"{view['active']:,}")]


def _met(gate: View) -> Cell:
    return Cell(f"{gate['met']:,} of {gate['conditions']:,}")


def _doer(job: View) -> str:
    if job["fill"] == "human":
        return job["person"] or "A person"
    return "Its worker" if job["cost"] is None else "A model" if job["used_model"] else "Code alone"


def _cost(job: View) -> str:
    if job["cost"] is None:
        return f"{_credits(job['reserved'])} set aside"
    return f"{_credits(job['cost'])}, for {job['tokens']:,} tokens"


def _credits(amount: int) -> str:
    return f"{credits(amount)} credits"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] if "@" not in text.partition(" ")[0] else text


KINDS: dict[str, tuple[Callable[[Company, str, str], View], Callable[[View], Sheet]]] = {
    "company": (views.company_view, _company),
    "department": (views.department_view, _department),
    "team": (views.team_view, _team),
    "employee": (views.employee_view, _employee),
    "project": (views.project_view, _project),
    "tasks": (views.tasks_view, _stage),
    "task": (views.task_view, _task),
    "ledger": (views.ledger_view, _whole_ledger),
    "usage": (views.usage_view, _usage),
}
