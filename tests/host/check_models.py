"""Run in a worker's environment: compares its generated models with the runtime's validator."""

import json
import random
import sys
from pathlib import Path

worker = Path(sys.argv[1])
sys.path.insert(0, str(worker))

from pydantic import TypeAdapter, ValidationError  # noqa: E402

import models  # noqa: E402
import schemas  # noqa: E402
from ziac_runtime.schema import Types  # noqa: E402
from ziac_runtime.values import equal, loads, plain  # noqa: E402

contract = loads((worker / "contract.json").read_bytes())
types = Types(contract["$defs"])
[everything] = [it for it in contract["$defs"].values() if "Tree" in it.get("properties", {})]
counts = {"valid": 0, "invalid": 0}
disagreements = []


def has_null_property(value):
    """A model takes `None` for an absent property, which the validator does not."""
    if isinstance(value, dict):
        return None in value.values() or has_null_property(list(value.values()))
    return isinstance(value, list) and any(map(has_null_property, value))


def compare(name, values, expected=None):
    reference = everything["properties"][name]
    adapter = TypeAdapter(getattr(models, contract["models"][reference["$ref"].split("/")[-1]]))
    for value in loads(json.dumps(values)):
        valid = types.fault(reference, value) is None
        assert expected in (None, valid), (name, value)
        counts["valid" if valid else "invalid"] += 1
        try:
            kept = plain(adapter.validate_python(value))
            agrees = equal(kept, value) if valid else has_null_property(value)
        except ValidationError:
            agrees = not valid
        if not agrees:
            disagreements.append(f"{name}: {value} is {'valid' if valid else 'invalid'}")


for name, (_, accepted, refused) in schemas.AWKWARD.items():
    compare(name, accepted, True)
    compare(name, refused, False)
dice = random.Random(2)
for name in schemas.random_types():
    compare(name, [{"value": schemas.random_value(dice)} for _ in range(150)])

assert plain(models.Names(from_="a", list_=None, id="b")) == {"from": "a", "_id": "b"}
print(json.dumps({**counts, "disagreements": disagreements[:20]}))
