"""Collects what a layer's manifest may be written from."""

import re
from collections.abc import Iterator
from pathlib import Path

from models import Brief, Dossier, Layer, Source
from ziac_runtime import Context

from .writing import gaps

_BESIDE = ("src/*.py", "README.md", "knowledge/*.md", "roles/*.md")
_SOURCE_LENGTH = 12_000


def read_layers(brief: Brief, context: Context) -> Dossier:
    root = Path(brief.copy_).resolve()
    layers = [_layer(root, root / file) for file in brief.files]
    return Dossier(instructions=brief.instructions, feedback=brief.feedback, layers=layers)


def _layer(root: Path, spec: Path) -> Layer:
    own = Source(path=str(spec.relative_to(root)), text=spec.read_bytes().decode())
    beside = (file for pattern in _BESIDE for file in sorted(spec.parent.glob(pattern)))
    # One configuration shows that it can be built.
    configuration = sorted(spec.parent.glob("*.build.yaml"))[:1]
    others = [
        Source(path=str(file.relative_to(root)), text=file.read_text()[:_SOURCE_LENGTH])
        for file in (*_parents(spec), *configuration, *beside, spec.parent.parent / "README.md")
        if file.is_file() and file.resolve().is_relative_to(root)
    ]
    return Layer(file=own.path, missing=gaps(own.text), sources=[own, *others])


def _parents(spec: Path) -> Iterator[Path]:
    seen = {spec}
    while found := re.search(r"^extends: (\.\S+)", spec.read_text(), re.M):
        spec = (spec.parent / found[1] / spec.name).resolve()
        if spec in seen or not spec.is_file():
            return
        seen.add(spec)
        yield spec
