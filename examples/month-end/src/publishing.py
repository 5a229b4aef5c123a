"""The test destination: each publication is a new file in `files/published/` of the state folder.

It would take the same period twice, so counting its files shows how often the worker published.
"""

import tempfile
from pathlib import Path

from models import Package, Receipt
from ziac_runtime import Context


def publish_package(package: Package, context: Context) -> Receipt:
    folder = context.state_dir / "published"
    folder.mkdir(exist_ok=True)
    prefix = f"{package.period}-{context.operation_id}-"
    with tempfile.NamedTemporaryFile("wb", dir=folder, prefix=prefix, delete=False) as draft:
        draft.write(package.model_dump_json(indent=2).encode())
    Path(draft.name).rename(f"{draft.name}.json")
    return _receipt(package, context)


def publish_package_reconcile(package: Package, context: Context) -> Receipt | None:
    """After a crash, tells the runtime whether the package went out."""
    went_out = any(context.state_dir.glob(f"published/*-{context.operation_id}-*.json"))
    return _receipt(package, context) if went_out else None


def _receipt(package: Package, context: Context) -> Receipt:
    receipt = Receipt(period=package.period, publication_id=context.operation_id)
    context.write("last_published", receipt)
    return receipt
