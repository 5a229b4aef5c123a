"""For a tool that changes a repository: one new branch for each operation, and no other push."""

import base64
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from .context import Context
from .errors import PermanentError, TransientError
from .git import GitError, git

_AUTHOR = {
    f"GIT_{who}_{part}": value
    for who in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "ziac worker"), ("EMAIL", "worker@ziac.invalid"))
}


class Branch(BaseModel):
    branch: str
    commit: str


def push_branch(
    context: Context,
    message: str,
    files: Mapping[str, str | bytes | None] | None = None,
    *,
    repository: str | Path = ".",
    remote: str = "origin",
    token: str | None = None,
) -> Branch:
    """Commits changes on top of `HEAD` and pushes them as the branch `ziac/OPERATION_ID`.

    `files` gives each path's new content, or `None` to delete it. Without `files`, the changes are
    those in the working folder. If the operation has its branch already, that is returned as it is.
    The repository's own files, index and branches are not touched.
    """
    folder, name = Path(repository), _name(context)
    if found := find_branch(context, repository=folder, remote=remote, token=token):
        return found
    try:
        commit = _commit(folder, f"{message}\n\nOperation-Id: {context.operation_id}\n", files)
    except (GitError, ValueError) as error:
        raise PermanentError(f"the changes cannot be committed: {error}") from error
    reference = f"refs/heads/{name}"
    # The empty lease lets the push create the branch, and never move it.
    options = (f"--force-with-lease={reference}:", "--no-follow-tags", "--recurse-submodules=no")
    try:
        git(folder, "push", *options, "--", remote, f"{commit}:{reference}", variables=_auth(token))
    except GitError as error:
        if "[remote rejected]" in str(error):
            raise PermanentError(f"the remote refused the branch: {error}") from error
        # Another attempt is safe whatever became of this one: it finds the branch, or creates it.
        raise TransientError(str(error)) from error
    return Branch(branch=name, commit=commit)


def find_branch(
    context: Context,
    *,
    repository: str | Path = ".",
    remote: str = "origin",
    token: str | None = None,
) -> Branch | None:
    """The operation's branch, if the remote has it. A reconcile function can return this."""
    name = _name(context)
    reference = f"refs/heads/{name}"
    try:
        listed = git(Path(repository), "ls-remote", "--", remote, reference, variables=_auth(token))
    except GitError as error:
        raise TransientError(str(error)) from error
    commits = {ref: commit for commit, ref in map(str.split, listed.splitlines())}
    return Branch(branch=name, commit=commits[reference]) if reference in commits else None


def _name(context: Context) -> str:
    if not re.fullmatch(r"op-[0-9a-f]+", context.operation_id):
        raise PermanentError("only a tool has an operation id, so only a tool can push a branch")
    return f"ziac/{context.operation_id}"


def _commit(folder: Path, message: str, files: Mapping[str, str | bytes | None] | None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        variables = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_LITERAL_PATHSPECS": "1", **_AUTHOR}
        top = Path(git(folder, "rev-parse", "--show-toplevel"))

        def run(*arguments: str, given: str | bytes = b"") -> str:
            raw = given.encode() if isinstance(given, str) else given
            return git(top, *arguments, given=raw, variables=variables)

        parent = run("rev-parse", "--verify", "HEAD")
        run("read-tree", parent)
        if files is None:
            run("add", "--all")
        for path, content in (files or {}).items():
            if {"", ".", "..", ".git"} & set(path.lower().split("/")):
                raise ValueError("a path must be relative to the repository, and outside `.git`")
            if content is None:
                run("update-index", "--force-remove", "--", path)
                continue
            is_program = run("ls-files", "--stage", "--", path).startswith("100755")
            blob = run("hash-object", "-w", "--stdin", given=content)
            entry = f"{100755 if is_program else 100644},{blob},{path}"
            run("update-index", "--add", "--cacheinfo", entry)
        tree = run("write-tree")
        if tree == run("rev-parse", f"{parent}^{{tree}}"):
            raise ValueError("nothing has changed")
        return run("commit-tree", "--no-gpg-sign", "-p", parent, tree, given=message)


def _auth(token: str | None) -> dict[str, str]:
    """In the environment, as any user can read a command line."""
    if token is None:
        return {}
    pair = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    settings = {"http.extraHeader": f"Authorization: Basic {pair}", "http.followRedirects": "false"}
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for index, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables
