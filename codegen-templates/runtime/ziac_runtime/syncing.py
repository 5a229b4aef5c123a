"""Makes what was written outlive a power cut, before the store says that it was."""

import os
from pathlib import Path


def sync(path: Path) -> None:
    """A file's content, or a folder's names."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def move(draft: Path, target: Path) -> None:
    """Puts a file that is synced in the place of `target`, and makes the folders that it needs."""
    missing = [folder for folder in target.parents if not folder.exists()]
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(target)
    for changed in (target, *missing):
        sync(changed.parent)
