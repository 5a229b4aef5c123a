"""The inbox of a test worker, served on loopback and opened in headless Chromium."""

import email
import email.policy
import queue
import shutil
import socket
import threading
from pathlib import Path

import httpx2
import pytest
from aiosmtpd.controller import Controller
from loopback import AsgiServer
from playwright.sync_api import sync_playwright
from specs import LEAD
from starlette.applications import Starlette
from starlette.routing import Mount

from ziac_runtime import inbox, notices, people

OWNER, DIRECTOR = "owner@example.org", "director@example.org"
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


class Site:
    def __init__(self, built):
        self.built, self.clients = built, []
        app = Starlette(routes=[Mount("/inbox", routes=inbox.routes(built.worker))])
        self.server = AsgiServer(app, log_level="warning", lifespan="off")
        self.origin, self.url = self.server.url, f"{self.server.url}/inbox/"
        notices.publish_address(built.worker, self.origin)

    def client(self, identity=LEAD):
        """Without a browser, for what no page of the inbox would send."""
        client = httpx2.Client(base_url=self.url, headers={"Origin": self.origin}, trust_env=False)
        self.clients.append(client)
        if identity:
            client.post("sign-in", data={"code": people.issue_code(self.built.worker, identity)})
            page = client.get("").text
            client.token = page.partition('name="form_token" value="')[2].partition('"')[0]
            client.act = lambda path, **form: client.post(
                path, data={"form_token": client.token, **form}
            )
        return client

    def sign_in(self, page, identity=LEAD, at=""):
        page.goto(self.url + at)
        page.get_by_label("Your code").fill(people.issue_code(self.built.worker, identity))
        press(page, "Sign in")
        return page

    def close(self):
        for client in self.clients:
            client.close()
        self.server.force_exit = True
        self.server.close()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def section(page, heading):
    return page.locator("section", has=page.get_by_role("heading", name=heading)).inner_text()


@pytest.fixture
def serve():
    sites = []
    yield lambda built: sites.append(Site(built)) or sites[-1]
    for site in sites:
        site.close()


@pytest.fixture(scope="module")
def chromium():
    """Playwright keeps an event loop running in this thread, so it must not outlast its module."""
    program = shutil.which("chromium")
    assert program, "these tests need Chromium, as `chromium` on PATH"
    from dbos._utils import check_async

    def check_other_threads(*arguments, **named):
        """DBOS refuses to block a running loop. This thread's is idle; a server's is not."""
        if threading.current_thread() is not threading.main_thread():
            check_async(*arguments, **named)

    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setattr("dbos._dbos.check_async", check_other_threads)
        # No name resolves, so the browser can reach nothing but the test's own servers.
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=Path(program), args=[only_loopback])


@pytest.fixture
def new_page(chromium):
    """Each page is a browser of its own."""
    contexts = []

    def make(**options):
        contexts.append(chromium.new_context(**options))
        return contexts[-1].new_page()

    yield make
    for context in contexts:
        context.close()


class Mailbox:
    def __init__(self):
        self.messages = queue.Queue()

    async def handle_DATA(self, server, session, envelope):
        assert session.authenticated
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.messages.put((envelope.rcpt_tos, message))
        return "250 OK"

    def next(self):
        return self.messages.get(timeout=30)


@pytest.fixture
def mailbox(monkeypatch):
    """A mail server on loopback that wants a password."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    box = Mailbox()
    server = Controller(
        box,
        hostname="127.0.0.1",
        port=port,
        ready_timeout=30,
        auth_require_tls=False,
        auth_callback=lambda _, login, password: (login, password) == (b"worker", b"p@ss"),
    )
    server.start()
    box.url = "smtp://worker:{}@127.0.0.1:" + str(port)
    monkeypatch.setenv("ZIAC_SMTP_URL", box.url.format("p%40ss"))
    monkeypatch.setenv("ZIAC_MAIL_FROM", "Probe <worker@example.org>")
    yield box
    server.stop()
