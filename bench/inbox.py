"""Times the inbox of a real `serve` with 10,000 runs waiting, against one with next to none.

usage: inbox.py     (`make bench-inbox`)
"""

import contextlib
import re
import sys
import time
from collections.abc import Generator
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from runtime import ROUNDS, RUNS_A_ROUND, WAITING, WAITING_LIMIT, Bench, on_each_database
from runtime_rig import REVIEWER, Rig

from ziac_runtime import docket, intake, notices, people

KINDS = ["review", "send"]
DECISIONS = ROUNDS * RUNS_A_ROUND + 1


class Reviewer:
    """Signed in, on one connection. A bare client adds the least time to both sides of a ratio."""

    def __init__(self, rig: Rig, url: str) -> None:
        self._connection = HTTPConnection(urlsplit(url).netloc)
        self._headers = {"Sec-Fetch-Site": "same-origin"}
        self._ask("sign-in", 303, {"code": people.issue_code(rig.worker, REVIEWER) or ""})
        (self._token,) = re.findall(r'name="form_token" value="(\w+)"', self.open(""))

    def open(self, path: str) -> str:
        return self._ask(path, 200)

    def reject_next(self, runs: list[str]) -> None:
        form = {"form_token": self._token, "verdict": "rejected"}
        self._ask(f"requests/{runs.pop()}.1", 303, form)

    def _ask(self, path: str, status: int, form: dict[str, str] | None = None) -> str:
        method, body = ("POST", urlencode(form).encode()) if form else ("GET", None)
        self._connection.request(method, f"/inbox/{path}", body, self._headers)
        response = self._connection.getresponse()
        assert response.status == status, f"{path} answered {response.status}"
        if cookie := response.headers["Set-Cookie"]:
            self._headers["Cookie"] = cookie.partition(";")[0]
        return response.read().decode()


def fill(rig: Rig, count: int) -> list[str]:
    """Runs that wait, and whose reviewer has been told."""
    worker, runs = rig.worker, list[str]()
    with worker.database.transaction():
        for number in range(count):
            payload = {"id": f"note-{number}", "to": rig.receiver.url}
            run = intake.launch(worker, intake.new_run(worker, "ask", payload))
            run.notices = []
            worker.save(run)
            runs.append(run.id)
    return runs


@contextlib.contextmanager
def served(rig: Rig) -> Generator[str]:
    with rig.spawn("serve", "--port", "0") as process:
        try:
            while (url := notices.address(rig.worker)) is None:
                assert process.poll() is None
                time.sleep(0.1)
            yield url
        finally:
            process.terminate()


def measure(bench: Bench) -> bool:
    with bench.rig(KINDS) as empty, bench.rig(KINDS) as full:
        many = fill(full, WAITING + DECISIONS)
        with full.worker.database.transaction():
            deep = docket.page(full.worker.store, "waiting", ["lead"], "", WAITING)[-100].place
        with served(empty) as empty_url, served(full) as full_url:
            base, ours = Reviewer(empty, empty_url), Reviewer(full, full_url)
            assert "Nothing is waiting" in base.open("") and f"{len(many):,}" in ours.open("")
            compare = partial(bench.compare, limit=WAITING_LIMIT)
            first, last = partial(ours.open, ""), partial(ours.open, f"?after={deep}")
            held = [
                compare("the first page / an empty list", partial(base.open, ""), first),
                compare("a page near the end / an empty list", partial(base.open, ""), last),
            ]
            few = fill(empty, 1)
            pages = (
                partial(base.open, f"requests/{few[0]}.1"),
                partial(ours.open, f"requests/{many[0]}.1"),
            )
            held.append(compare("a request / the only one", *pages))
            few = fill(empty, DECISIONS)
            acts = (partial(base.reject_next, few), partial(ours.reject_next, many))
            held.append(compare(f"a decision / one of {DECISIONS}", *acts))
    return all(held)


if __name__ == "__main__":
    sys.exit(on_each_database(measure))
