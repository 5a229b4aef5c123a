"""A built company with a client's repository. A stand-in plays its employees' model.

Run as a role's `main.py`, this does that worker's heartbeat with the stand-in.
"""

import json
import shutil
import sys
from contextlib import closing
from pathlib import Path

from harness import SOURCE, TESTS, Built, link_runtime, write_files
from specs import LEAD, agent, contract

from ziac_runtime import decisions, heartbeat, people
from ziac_runtime.budget import Tokens
from ziac_runtime.company import acts, books, cycle, fleet, hiring, sheets
from ziac_runtime.company.charter import Assignment
from ziac_runtime.company.office import Company
from ziac_runtime.contract import Contract
from ziac_runtime.desk import Desk
from ziac_runtime.driver import Driver
from ziac_runtime.executor import Executor
from ziac_runtime.git import git
from ziac_runtime.values import dumps
from ziac_runtime.worker import Worker

OWNER, SECOND = "owner@example.org", "second@example.org"
MAX_TOKENS, RATE, WORK_TOKENS, REVIEW_TOKENS = 1000, 2, 300, 100
HOLD = MAX_TOKENS * RATE
FACT = "The parser reads YAML."
PAGE = "---\nname: {}\n---\n\nA page.\n"
NOTES = {"paths": ["docs/*.md"], "front_matter": ["manifest"], "adds_only": True, "max_lines": 20}


def seat(id, role="writer", allowance=10_000, team="docs", manager="chief", **more):
    return {
        "id": id,
        "role": role,
        "allowance": allowance,
        "team": team,
        "manager": manager,
        **more,
    }


CHIEF = {"id": "chief", "role": "manager"}
STAFF = [CHIEF, seat("lead", "manager", 30_000), seat("checker", "checker", 20_000)]


def leaf(id="pages", **more):
    what = {"title": "Describe the pages", "team": "docs", "role": "writer", "brief": "Describe."}
    return {"id": id, **what, "change_class": "notes", "each": ["docs/a.md"], **more}


def charter(**changes):
    spec = {
        "allowance": 100_000,
        "rate": RATE,
        "max_active": 8,
        "heartbeat": {"cron": "* * * * *", "timezone": "UTC"},
        "reviewers": [{"id": "people", "members": [{"identity": LEAD}, {"identity": SECOND}]}],
        "publish": {"reviewer": "people", "approvals": 1, "expiry": "2d"},
        "roles": [
            {"id": "manager", "outward": True},
            {"id": "writer"},
            {"id": "checker", "capacity": 8},
        ],
        "departments": [{"id": "product", "title": "Product"}],
        "teams": [{"id": "docs", "department": "product", "lead": "lead", "reviewer": "checker"}],
        "employees": [*STAFF, seat("ann", manager="lead")],
        "change_classes": [
            {"id": "notes", "batch": True, "guard": NOTES},
            {"id": "code", "guard": {"paths": ["**"]}},
        ],
        "projects": [leaf()],
    }
    built = {"root": "../workers/role", "max_tokens": MAX_TOKENS, "permissions": ["read"]}
    return {
        "format": 1,
        "name": "acme",
        "owner": OWNER,
        "spec_hash": "sha256:spec",
        "build_hash": "sha256:build",
        "spec": spec | changes,
        "build": {},
        "roles": {
            "manager": built | {"permissions": ["read", "write"]},
            "writer": built,
            "checker": built,
        },
    }


def described(text, blurb="Reads YAML."):
    return text.replace("\n---\n", f"\nmanifest:\n  blurb: {blurb}\n---\n", 1)


def honest(brief, claim="It reads YAML.", passage=FACT):
    edits = [
        {"path": path, "text": described(Path(brief["copy"], path).read_text())}
        for path in brief["files"]
    ]
    claims = [{"text": claim, "file": "README.md", "passage": passage}]
    return {"summary": "Added a blurb.", "edits": edits, "claims": claims}


def judged(brief):
    """A claim is supported if its passage has its last word."""
    found = [each["text"].split()[-1] in each["passage"] for each in brief["claims"]]
    reasons = {True: "The passage says so.", False: "The passage does not mention that."}
    return {"verdicts": [{"supported": each, "reason": reasons[each]} for each in found]}


class StandIn:
    """It logs each job that reaches it, so that one done twice shows."""

    at_once = 1

    def __init__(self, log):
        self.log, self.works, self.reviews = log, honest, judged
        self.tokens = {"work": WORK_TOKENS, "review": REVIEW_TOKENS}
        self.source = "host"

    def work(self, worker, token):
        desk = Desk(worker)
        task = desk.brief(token)
        brief = task["input"]
        with self.log.open("a") as log:
            log.write(f"{json.dumps(brief)}\n")
        output = (self.works if brief["kind"] == "work" else self.reviews)(brief)
        desk.submit(token, output)
        used = Tokens(output=self.tokens[brief["kind"]])
        desk.charge(task["run_id"], "claude-sonnet-4-5", used, self.source)

    def briefs(self, kind="work"):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [brief for brief in map(json.loads, lines) if brief["kind"] == kind]


class Firm(Built):
    def __init__(self, folder, executor, sandbox, pages="abc", **changes):
        self.root, self.state = folder / "worker", folder / "state"
        self.executor, self.sandbox, self.workers = executor, sandbox, []
        self.model = StandIn(folder / "briefs.jsonl")
        self.client = folder / "client"
        files = {f"docs/{name}.md": PAGE.format(name) for name in pages}
        files |= {"README.md": f"# Client\n\n{FACT}\n", ".gitignore": "*.log\n"}
        files["tests/test_it.py"] = "def test_it():\n    assert 1 + 1 == 2\n"
        write_files(self.client, files)
        git(self.client, "init", "--quiet")
        git(self.client, "add", ".")
        self.role = folder / "workers/role"
        write_files(self.role, _role(self.root))
        (self.root / "bound").mkdir(parents=True)
        link_runtime(self.root)
        shutil.copy(SOURCE / "main.py", self.root)
        shutil.copy(SOURCE.parent / "company/publishing.py", self.root / "bound")
        self.deploy(charter(**changes))

    def deploy(self, document):
        (self.root / "company.json").write_text(dumps(document))
        self.contract = Contract.load(self.root)
        self.worker = Worker(self.contract, self.state, self.sandbox)
        self.workers.append(self.worker)
        self.company = Company(self.worker)
        self.people = people.everyone(self.contract)
        self.owner = self.people[OWNER]
        hiring.follow_charter(self.company)

    def environment(self, **more):
        return super().environment(**{"ZIAC_REPOSITORY": self.client} | more)

    def perform(self, company, root):
        with fleet.opened(company, root) as worker:
            Driver(worker, self.executor, self.model).drive_due()

    def tick(self):
        done = cycle.tick(self.company, self.perform)
        assert done.faults == []
        assert self.audit()["faults"] == []
        return done

    def audit(self):
        return books.audit(self.company)

    def view(self, kind="company", name=""):
        return sheets.show(self.company, kind, name, "")[0]

    def task(self, name="t1"):
        return self.view("task", name)

    def employee(self, name="ann"):
        return self.view("employee", name)

    def ledger(self, name="ann"):
        """Oldest first."""
        return self.employee(name)["ledger"]["items"][::-1]

    def post(self, *files, **what):
        return acts.post(self.company, self.owner, Assignment(**leaf(**what)), list(files), None).id

    def hire(self, by, name, allowance, role="writer"):
        acts.hire(self.company, self.owner, by, name, role, books.credits(allowance), None)

    def decide(self, name="t1", verdict="approved", identity=LEAD, note=None):
        (request,) = (a["id"] for a in self.task(name)["approvals"] if a["decision"] == "pending")
        decisions.decide(self.worker, request, verdict, identity, note)

    def publish(self):
        """What the head office's own heartbeat does with the decisions, and then a tick."""
        driver = self.driver()
        driver.take_over()
        driver.drive_due()
        return self.tick()

    def files(self):
        """All of the client, `.git` too."""
        found = (path for path in self.client.rglob("*") if path.is_file())
        return {str(path.relative_to(self.client)): path.read_bytes() for path in found}

    def page(self, name="a"):
        return (self.client / f"docs/{name}.md").read_text()


def _role(office):
    trigger = {"id": "task", "kind": "api", "dedup_key": "id"}
    document = contract([agent(output=True)], triggers=[trigger], budget={"max_tokens": MAX_TOKENS})
    start = f"import runpy, sys; sys.path[:0] = {[str(office), str(TESTS)]!r}\n"
    start += "sys.dont_write_bytecode = True\n"
    return {
        "contract.json": dumps(document),
        "artifacts/acme/role.md": "Do the job.",
        "requirements.txt": "",
        "main.py": f"{start}runpy.run_module('companies')['beat'](__file__)\n",
    }


def beat(program):
    root = Path(program).parent
    if sys.argv[1:] == ["heartbeat"]:
        with closing(Worker(Contract.load(root))) as worker:
            model = StandIn(root.parents[1] / "briefs.jsonl")
            heartbeat.beat(Driver(worker, Executor(worker.database, "tests"), model))
