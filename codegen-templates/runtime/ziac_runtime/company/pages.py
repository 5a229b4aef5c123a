"""The org view beside the inbox, and its forms. The rules are those of `acts`, as at a terminal."""

from starlette.responses import Response

from ..errors import WorkerError
from ..inbox.pages import frame_of
from ..inbox.web import Handler, Refusal, Visit
from ..values import Json
from . import acts, hiring, proposals, sheets, tasks
from .charter import Assignment
from .office import Company

_BATCH_SIZE = 50


def show(visit: Visit, problem: str | None = None) -> Response:
    company, (kind, name) = Company(visit.worker), _subject(visit)
    hiring.follow_charter(company)
    if kind == "batch":
        return _show_batch(visit, company, name, problem)
    if kind not in sheets.KINDS:
        raise _not_found("No such page exists.")
    try:
        view, sheet = sheets.show(company, kind, name, visit.request.query_params.get("after", ""))
    except WorkerError as error:
        raise (
            _not_found(f"{error.message}.") if error.code.startswith("unknown_") else error
        ) from None
    return _page(visit, company, "org.html", problem, kind=kind, view=view, sheet=sheet)


def act(visit: Visit) -> Response:
    company, (kind, name) = Company(visit.worker), _subject(visit)
    try:
        return visit.go(_act(company, visit, kind, name))
    except WorkerError as error:
        if error.code == "store_unavailable":
            raise
        return show(visit, error.message)


def _act(company: Company, visit: Visit, kind: str, name: str) -> str:
    """Gives the page to go on to."""
    person, form = visit.person, visit.form

    def field(label: str) -> str:
        return form.get(label, "").strip()

    match kind, field("act"):
        case "company", "post":
            what = Assignment.model_validate({n: field(n) for n in Assignment.model_fields})
            files = [line.strip() for line in field("files").split("\n") if line.strip()]
            return (
                f"org/task/{acts.post(company, person, what, files, field('project') or None).id}"
            )
        case "task", "accept":
            acts.accept(company, person, name)
        case "task", "submit":
            result = {"summary": field("summary"), "edits": _edits(form), "claims": _claims(form)}
            acts.submit(company, person, name, result)
        case "task", "review":
            verdicts = [
                {"supported": row["verdict"] == "yes", "reason": row["reason"]}
                for row in _rows(form, "verdict", "reason")
            ]
            acts.submit(
                company,
                person,
                name,
                {"verdicts": verdicts, "objection": field("objection") or None},
            )
        case "task", "comment":
            acts.comment(company, person, name, field("text"))
        case "task", "modify" if field("revision").isdecimal():
            changed = {"edits": _edits(form, _with_crlf(company, name)), "claims": _claims(form)}
            acts.modify(company, person, name, changed, int(field("revision")[:12]))
        case "task", "reopen":
            acts.reopen(company, person, name)
        case "task", "drop":
            acts.drop(company, person, name)
        case "employee", "hire":
            acts.hire(company, person, name, field("id"), field("role"), field("allowance"), None)
            return f"org/employee/{field('id')}"
        case "employee", "ai" | "human" as fill:
            acts.change_seat(company, person, name, fill)
        case "employee", "resume":
            acts.change_seat(company, person, name, resume=True)
        case "batch", "approve":
            _approve_batch(
                company, person.identity, name, {row["request"] for row in _rows(form, "request")}
            )
            return "history"
        case _:
            raise Refusal(400, "The form was incomplete", "Nothing was recorded. Open it again.")
    return f"org/{kind}/{name}"


def _show_batch(visit: Visit, company: Company, name: str, problem: str | None) -> Response:
    if (rules := company.charter.classes.get(name)) is None or not rules.batch:
        raise _not_found("No such change class is approved in batches.")
    with company.transaction():
        batch = proposals.batch(company, name, visit.person.identity)
    sheet = sheets.Sheet(f"Approve together: {name}", [sheets.Cell("Company", "org")], [], [])
    shown = {"batch": batch[:_BATCH_SIZE], "guard": rules.guard}
    return _page(visit, company, "org_batch.html", problem, sheet=sheet, **shown)


def _approve_batch(company: Company, identity: str, name: str, chosen: set[str]) -> None:
    """Exactly the requests that the page showed, and only if the class covers every one."""
    with company.transaction():
        batch = [
            each for each in proposals.batch(company, name, identity) if each.approval.id in chosen
        ]
    if not batch or len(batch) != len(chosen):
        raise WorkerError("not_pending", "not all of those wait within this class; look again")
    for task, approval in batch:
        proposals.approve_in_batch(company, task, approval, identity, None)


def _page(
    visit: Visit, company: Company, template: str, problem: str | None, **values: Json
) -> Response:
    with company.transaction():
        frame = frame_of(visit)
    shared = {"charter": company.charter, "is_owner": acts.is_owner(visit.person), **frame}
    return visit.show(template, 409 if problem else 200, problem=problem, **shared, **values)


def _subject(visit: Visit) -> tuple[str, str]:
    given = visit.request.path_params
    return given.get("kind", "company"), given.get("id", "")


def _rows(form: dict[str, str], *names: str) -> list[dict[str, str]]:
    """The form's numbered groups of fields."""
    rows: list[dict[str, str]] = []
    while f"{names[0]}{len(rows)}" in form:
        rows.append({name: form.get(f"{name}{len(rows)}", "") for name in names})
    return rows


def _edits(form: dict[str, str], with_crlf: frozenset[str] = frozenset()) -> list[Json]:
    """A browser keeps no line ends, so a file that had CRLF gets them back."""
    edits: list[Json] = []
    for number, row in enumerate(_rows(form, "path", "content"), 1):
        if path := row["path"].strip():
            line_end = "\r\n" if path in with_crlf else "\n"
            edits.append({"path": path, "text": row["content"].replace("\n", line_end)})
        elif row["content"].strip():
            raise WorkerError("bad_result", f"file {number} has a text but no name")
    return edits


def _with_crlf(company: Company, name: str) -> frozenset[str]:
    with company.transaction():
        changes = tasks.load(company, name).changes or []
    return frozenset(change.path for change in changes if "\r\n" in (change.after or ""))


def _claims(form: dict[str, str]) -> list[Json]:
    return [
        {"text": row["claim"].strip(), "file": row["file"].strip(), "passage": row["passage"]}
        for row in _rows(form, "claim", "file", "passage")
        if row["claim"].strip()
    ]


def _not_found(advice: str) -> Refusal:
    return Refusal(404, "There is nothing here", advice[:1].upper() + advice[1:])


ROUTES: list[tuple[str, str, Handler]] = [
    (method, path, handler)
    for path in ("/org", "/org/{kind}", "/org/{kind}/{id}")
    for method, handler in (("GET", show), ("POST", act))
]
