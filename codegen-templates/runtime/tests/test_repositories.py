"""Worktree isolation, and one branch for each operation, on real git repositories."""

from types import SimpleNamespace

import pytest
from harness import ending
from specs import action, checkpoint, contract, sender

from ziac_runtime import PermanentError, decisions
from ziac_runtime.branches import find_branch, push_branch
from ziac_runtime.git import git

OPERATION = SimpleNamespace(operation_id="op-1a")
PROPOSES = [action("edit", "edit"), checkpoint(["edit"]), sender(["sign_off"])]


@pytest.fixture
def clone(tmp_path):
    git(tmp_path, "init", "--bare", "--initial-branch=main", "origin")
    git(tmp_path, "clone", "origin", "clone")
    folder = tmp_path / "clone"
    for name in ("kept.txt", "old.txt"):
        (folder / name).write_text(name)
    git(folder, "add", ".")
    git(folder, "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "Start")
    git(folder, "push", "origin", "HEAD:main")
    return folder


@pytest.fixture
def isolated(build):
    document = contract(PROPOSES, binding={"function": "work.py:propose"})
    document["build"]["bindings"]["isolation"] = {"environment": "worktree"}
    built = build(PROPOSES)
    built.deploy(document)
    return built


def branches(clone):
    listed = git(clone.parent / "origin", "for-each-ref", "--format=%(refname:short) %(objectname)")
    return dict(map(str.split, listed.splitlines()))


def test_an_operation_gets_one_branch_and_moves_no_other(clone):
    before = branches(clone)
    assert find_branch(OPERATION, repository=clone) is None
    files = {"docs/a,b *.md": "new", "old.txt": None}
    made = push_branch(OPERATION, "Tidy", files, repository=clone)
    assert push_branch(OPERATION, "Other", {"kept.txt": "x"}, repository=clone) == made
    assert branches(clone) == before | {"ziac/op-1a": made.commit}
    changes = git(clone, "diff", "--name-status", "HEAD", made.commit)
    assert changes.splitlines() == ["A\tdocs/a,b *.md", "D\told.txt"]
    assert git(clone, "status", "--porcelain") == ""


@pytest.mark.parametrize("files", [{"../out": "x"}, {"/etc/x": "x"}, {".GIT/config": "x"}, {}])
def test_a_path_outside_the_repository_or_an_empty_change_is_refused(clone, files):
    with pytest.raises(PermanentError, match="cannot be committed"):
        push_branch(OPERATION, "No", files, repository=clone)
    assert list(branches(clone)) == ["main"]


def test_an_action_cannot_push(clone):
    with pytest.raises(PermanentError, match="only a tool"):
        push_branch(SimpleNamespace(operation_id=""), "No", {"a": "b"}, repository=clone)


def test_each_run_works_in_a_worktree_of_its_own_until_it_ends(isolated, clone, monkeypatch):
    monkeypatch.setenv("ZIAC_REPOSITORY", str(clone))
    first, second, cancelled = (isolated.run(text) for text in ("one", "two", "three"))
    assert len(git(clone, "worktree", "list").splitlines()) == 4
    decisions.cancel(isolated.worker, cancelled["run_id"])
    for trace, text in ((first, "one"), (second, "two")):
        branch = isolated.approve(trace)["result"]["receipt"]
        assert git(clone.parent / "origin", "show", f"{branch}:kept.txt") == f"kept.txt {text}"
    assert len(git(clone, "worktree", "list").splitlines()) == 1
    assert git(clone, "status", "--porcelain") == ""
    assert list((isolated.state / "workspaces").iterdir()) == []


def test_without_a_repository_a_run_says_what_to_set(isolated):
    trace = isolated.run()
    assert ending(trace) == ("failed", "no_repository")
    assert "ZIAC_REPOSITORY" in trace["error"]["message"]
