import shutil

import pytest
from playwright.sync_api import sync_playwright

from harness import WORKER, Account, Project, set_up
from scripted_model import ScriptedModel


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Both configurations' output, set up, with the project that it came from deleted."""
    folder = tmp_path_factory.mktemp("built with a space")
    project = Project(folder)
    for config in ("local", "ci"):
        assert project.build("--no-eval", config=config)["status"] == "generated"
    dist = (project.folder / "dist").rename(folder / "dist")
    shutil.rmtree(project.examples)
    set_up(dist / "local" / WORKER / "main.py")
    return dist


@pytest.fixture(scope="session")
def worker_python(built):
    return set_up(built / "local" / WORKER / "main.py")


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server
        server.shutdown()


@pytest.fixture
def account(tmp_path, built, model):
    return Account(tmp_path / "home", model)


@pytest.fixture
def host(account, built):
    account.install(built / "local")
    return account


@pytest.fixture
def page():
    """In headless Chromium, where no name resolves. A script's error fails the test."""
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        program, errors = shutil.which("chromium"), []
        page = playwright.chromium.launch(executable_path=program, args=[only_loopback]).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []
