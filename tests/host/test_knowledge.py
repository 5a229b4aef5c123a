"""An outside System of Record on loopback, served by the MCP SDK's own server."""

import json
import shutil
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import jsonschema
import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import Response

from harness import ROOT, ZIAC, edit, run, set_up, tree

PAGES = {"returns": "# Returns\r\n\r\n## Damaged books\r\n\r\nReplace them.", "fees": "# Fees\n"}
CITE = "returns#damaged-books"
DRAFT = {"problem": "Answer.", "judgment": True, "reuse": True, "owner": "o", "assume": ["all"]}


def with_releases(state):
    server = MCPServer("handbook", log_level="ERROR")

    @server.tool()
    def list_spec_versions() -> dict[str, object]:
        return {"versions": [{"version": version} for version in state.offered]}

    @server.tool()
    def get_spec(version: str, page: str | None = None) -> dict[str, object]:
        listed = [{"slug": slug} for slug in state.pages]
        pages = [{"slug": page, "text": state.pages[page]}] if page else listed
        return {"version": state.answers_with or version, "pages": pages}

    return server


def with_generations(state):
    """One row to a page of the outline, and one line to a window, so that both must be followed."""
    server = MCPServer("ksor", log_level="ERROR")

    @server.tool()
    def outline(node: str | None = None, offset: int = 0) -> dict[str, object]:
        leaf = {"child_count": 0, "has_content": True}
        rows = [leaf | {"slug": it, "heading_path": f"shop/{it}"} for it in state.pages]
        top = {"slug": "shop", "heading_path": "shop", "child_count": 2, "has_content": False}
        rows = rows if node == "shop" else [top]
        return {"nodes": [rows[offset]], "next_offset": offset + 1 if rows[offset + 1 :] else None}

    @server.tool()
    def read(slug: str, from_heading: str = "w0") -> dict[str, object]:
        lines, at = state.pages[slug.removeprefix("shop/")].splitlines(True), int(from_heading[1:])
        following = f"w{at + 1}" if lines[at + 1 :] else None
        stamp = {"generation": state.generations.pop(0) if state.generations else 7}
        return {"text": lines[at], "next": following, "provenance": stamp}

    return server


@contextmanager
def serving(make):
    state = SimpleNamespace(pages=dict(PAGES), offered=["7", "8"], answers_with=None, status=None)
    state.generations, state.tokens, state.is_legacy = [], [], False
    application = make(state).streamable_http_app()

    async def front(scope, receive, respond):
        headers, status = dict(scope.get("headers", [])), state.status
        if scope["type"] == "http":
            state.tokens.append(headers.get(b"authorization"))
        if state.is_legacy and headers.get(b"mcp-method") == b"server/discover":
            status = 400
        is_refused = status and scope["type"] == "http"
        await (Response(status_code=status) if is_refused else application)(scope, receive, respond)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        state.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server = uvicorn.Server(uvicorn.Config(front, log_level="error"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield state
        finally:
            server.should_exit = True
            thread.join()


class Desk:
    def __init__(self, folder):
        self.folder, self.env = folder, {}

    def ziac(self, *words, status=0):
        done = run(ZIAC, *words, "--format", "json", cwd=self.folder, env=self.env, status=status)
        return json.loads(done.stdout)

    def decide(self, url):
        cited = {"knowledge": {"url": url, "release": "7"}, "cites": {"mode": CITE}}
        return self.ziac("decide", "--json", json.dumps(DRAFT | cited))

    def codes(self, *words, status=0):
        return [it["code"] for it in self.ziac(*words, status=status)["diagnostics"]]

    def fits(self, schema, name):
        published = json.loads((ROOT / f"grammar/{schema}.schema.json").read_text())
        jsonschema.validate(json.loads((self.folder / name).read_text()), published)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.mark.parametrize(("make", "is_legacy"), [(with_releases, False), (with_generations, True)])
def test_a_release_is_fetched_once_pinned_and_used_offline(desk, make, is_legacy):
    with serving(make) as server:
        server.is_legacy = is_legacy
        assert desk.decide(server.url)["decisions"]["mode"]["cite"] == CITE
    snapshot = desk.folder / ".zia/snapshot"
    assert (snapshot / "returns.md").read_text() == PAGES["returns"].replace("\r", "") + "\n"
    assert desk.codes("check") == []
    assert "unavailable" not in desk.ziac("lock")
    desk.ziac("approve", "--yes")
    assert desk.codes("check", "--locked") == []
    desk.fits("lock", "af.lock")
    desk.fits("snapshot", ".zia/snapshot/manifest.json")

    edit(snapshot / "fees.md", "Fees", "No fees")
    assert desk.codes("check") == ["E-EVIDENCE"]
    edit(snapshot / "fees.md", "No fees", "Fees")
    edit(desk.folder / "agent.spec.md", f'"{CITE}"', "returns#lost-books")
    assert desk.codes("check", status=1) == ["E-CITE"]


def test_a_worker_that_cites_a_release_rehearses_with_its_server_gone(desk, account):
    desk.env = account.env
    desk.ziac("new", ".", "--name", "desk", "--owner", "o")
    with serving(with_releases) as server:
        source = json.dumps({"url": server.url, "release": "7"})
        edit(desk.folder / "agent.spec.md", "mode: 2", f"mode: 2\nknowledge: {source}")
        edit(desk.folder / "agent.spec.md", "# desk\n", f"# desk\n\n[Returns]({CITE})\n")
        desk.ziac("lock")
    desk.ziac("approve", "--yes", "--as", "o")
    # Its requirements are not the example's, and the account reaches no package index.
    desk.ziac("build", "--no-eval")
    set_up(desk.folder / "dist/local/plugins/desk/worker/main.py")
    assert desk.ziac("build")["status"] == "rehearsed"


def test_an_unreachable_server_pauses_only_what_cites_it(desk):
    with serving(with_releases) as server:
        server.status = 503
        step = desk.decide(server.url)
        assert (step["status"], step["paused"]["code"]) == ("paused", "E-EVIDENCE")
        assert step["open"] == ["mode"] and step["decisions"]["shape"]["answer"] == "pipeline"
        assert desk.ziac("lock")["unavailable"]["code"] == "E-EVIDENCE"
        asked = len(server.tokens)
        assert desk.codes("check") == ["E-EVIDENCE"] and len(server.tokens) == asked
        assert desk.codes("approve", "--yes", status=1) == ["E-EVIDENCE"]
        server.status = None
        assert "unavailable" not in desk.ziac("lock")
        assert desk.codes("check") == [] and desk.decide(server.url)["status"] == "done"
    shutil.rmtree(desk.folder / ".zia/snapshot")
    pinned = json.loads((desk.folder / "af.lock").read_text())["knowledge"]
    assert "can be reached" in desk.ziac("lock")["unavailable"]["message"]
    assert json.loads((desk.folder / "af.lock").read_text())["knowledge"] == pinned


@pytest.mark.parametrize(
    ("make", "change", "said"),
    [
        (with_releases, {"offered": ["8"]}, "only these releases: 8"),
        (with_releases, {"answers_with": "8"}, "answered with the release `8`"),
        (with_releases, {"pages": PAGES | {"fees": "# Higher"}}, "no longer what is pinned"),
        (with_releases, {"pages": {"../out": "# Out"}}, "no citation could name"),
        (with_generations, {"generations": [7, 7, 8]}, "now serves the generation `8`"),
    ],
)
def test_nothing_stands_in_for_the_pinned_release(desk, make, change, said):
    with serving(make) as server:
        desk.decide(server.url)
        desk.ziac("lock")
        shutil.rmtree(desk.folder / ".zia/snapshot")
        before = tree(desk.folder)
        vars(server).update(change)
        assert said in desk.ziac("lock")["unavailable"]["message"]
    assert tree(desk.folder) == before


def test_a_token_goes_only_to_the_url_that_is_named_with_it(desk):
    with serving(with_releases) as server:
        desk.env = {"ZIAC_KNOWLEDGE_TOKEN": "letmein", "ZIAC_KNOWLEDGE_URL": server.url + "/other"}
        desk.decide(server.url)
        assert set(server.tokens) == {None}
        shutil.rmtree(desk.folder / ".zia/snapshot")
        desk.env["ZIAC_KNOWLEDGE_URL"] = server.url
        desk.ziac("lock")
        assert b"Bearer letmein" in server.tokens


def test_a_package_s_citation_is_checked_by_its_own_snapshot_or_its_project_s(tmp_path):
    package, project = Desk(tmp_path / "shop"), Desk(tmp_path / "desk")
    Desk(tmp_path).ziac("new", "shop", "--kind", "vertical", "--owner", "o")
    Desk(tmp_path).ziac("new", "desk", "--extends", "shop", "--owner", "o")
    with serving(with_releases) as server:
        fields = f"knowledge: {{release: '7', url: '{server.url}'}}\nextends:"
        edit(package.folder / "agent.spec.md", "extends:", fields)
        edit(package.folder / "agent.spec.md", "# shop\n", f"# shop\n\n[Returns]({CITE})\n")
        project.ziac("lock")
        assert (project.codes("check"), package.codes("check")) == ([], ["E-EVIDENCE"])
        package.ziac("lock")
    shutil.rmtree(project.folder / ".zia/snapshot")
    assert project.codes("check") == [] and "unavailable" not in project.ziac("lock")


@pytest.mark.matrix
@pytest.mark.parametrize("more", [0, 1])
@pytest.mark.parametrize("sizes", [[16 << 20], [8 << 20] * 8], ids=["a page", "a release"])
def test_at_its_limit_it_is_kept_and_past_it_refused(desk, sizes, more):
    run(ZIAC, "new", ".", "--name", "desk", "--owner", "o", cwd=desk.folder, env={})
    with serving(with_releases) as server:
        server.pages = {f"p{at}": "x" * (size - 1 + more) + "\n" for at, size in enumerate(sizes)}
        source = json.dumps({"url": server.url, "release": "7"})
        edit(desk.folder / "agent.spec.md", "mode: 2", f"mode: 2\nknowledge: {source}")
        refusal = desk.ziac("lock").get("unavailable", "")
    assert "MiB" in str(refusal) if more else not refusal
    assert len(list(desk.folder.glob(".zia/snapshot/*.md"))) == (0 if more else len(sizes))
