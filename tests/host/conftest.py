import shutil

import pytest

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
