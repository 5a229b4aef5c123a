"""Says which build a deployment is, and whether it works there. It calls no model."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from . import health
from .contract import Contract
from .evals.suite import Suite
from .git import git
from .values import Json, digest


def check(contract: Contract) -> dict[str, Json]:
    checks: list[Json] = health.check(contract)["checks"]
    with Suite(contract, live=False) as suite:
        failed = [each.criterion.id for each in suite.judge_all() if each.blocks]
    detail = f"fails {', '.join(failed)}" if failed else "passes with a scripted model"
    checks.append({"name": "suite", "ok": not failed, "detail": detail})
    return {
        "ok": all(each["ok"] for each in checks),
        "worker": contract.name,
        "target": contract.build.target,
        "source_revision": source_revision(contract.root),
        "spec_hash": contract.spec_hash,
        "build_hash": contract.build_hash,
        "checks": checks,
    }


def source_revision(root: Path) -> str:
    """The commit that holds exactly this folder, or else a digest of its files."""
    with suppress(OSError):
        git(root, "ls-files", "--error-unmatch", "main.py")
        if not git(root, "status", "--porcelain", "--", "."):
            return f"git:{git(root, 'rev-parse', 'HEAD')}"
    paths = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    kept = (
        path for path in paths if not any(p.startswith((".", "__pycache__")) for p in path.parts)
    )
    return digest(
        {path.as_posix(): sha256((root / path).read_bytes()).hexdigest() for path in kept}
    )
