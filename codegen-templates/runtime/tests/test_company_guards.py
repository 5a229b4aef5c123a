"""The guards, the diffs and the publishing tool, on their own."""

import random
from types import SimpleNamespace

import pytest

from ziac_runtime import PermanentError
from ziac_runtime.company import books, diffs, globs, guards, publishing
from ziac_runtime.company.charter import Guard
from ziac_runtime.company.tasks import Change

MANIFEST = Guard(paths=["**/*.md"], front_matter=["manifest"], adds_only=True, max_lines=4)
SPEC = "---\nname: a\nmanifest:\n  title: Old\n  tags:\n    - one\nlevel: 1\n---\nBody.\n"
TEST = "def test_it():\n    assert f()\n"


def faults(guard, path, before, after):
    found = guards.judge(guard, [], [Change(path=path, before=before, after=after)])
    return "; ".join(each.detail for each in found if not each.passed)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("  tags:", "  blurb: New\n  tags:", ""),
        ("Old", "New", "loses or alters a line"),
        ("  tags:", "  title: New\n  tags:", "well-formed"),
        ("  tags:", "    and more\n  tags:", "replaces a value"),
        ("level", "    - two\nlevel", "replaces a value"),
        ("level", "budget: 9\nlevel", "changes outside"),
        ("level: 1\n", "level: 1\n# A comment.\n", "changes outside"),
        ("level", "---\nlevel", "changes outside"),
        ("level", '  blurb: "\nlevel', "well-formed"),
        ("Body.\n", "Body.\nMore.\n", "changes outside"),
        ("  tags:", "".join(f"  k{n}: v\n" for n in range(5)) + "  tags:", "changes 5 lines"),
        ("  tags:", "\n  tags:", "only blank lines"),
    ],
)
def test_a_manifest_may_only_gain_fields(old, new, why):
    found = faults(MANIFEST, "a/agent.spec.md", SPEC, SPEC.replace(old, new))
    assert why in found and bool(found) == bool(why)


@pytest.mark.parametrize(
    ("after", "is_weakened"),
    [
        (TEST + "\n\ndef test_more():\n    assert g()\n", False),
        (None, True),
        (TEST.replace("f()", "True"), True),
        ("@pytest.mark.skip\n" + TEST, True),
        (TEST.replace("    assert", "    return\n    assert"), True),
        (TEST.replace("    assert", "    return  # For now.\n    assert"), True),
        (TEST.replace("    assert", "    if slow: return None\n    assert"), True),
        (f'"""\n{TEST}"""\n', True),
        (TEST + "\n\ndef test_it():\n    pass\n", True),
        (TEST + "__test__ = False\n", True),
        (TEST + '\n\ndef helper():\n    """Its\n    words.\n    """\n    return 1\n', False),
    ],
)
def test_a_test_may_only_grow(after, is_weakened):
    assert bool(faults(Guard(paths=["**"]), "src/test_it.py", TEST, after)) == is_weakened


@pytest.mark.parametrize(
    "path",
    ["src/tests.rs", "App.spec.tsx", "spec/a_spec.rb", "Tests/A.swift", "src/ParserTest.java"],
)
def test_the_usual_names_of_tests_are_guarded(path):
    assert "loses or alters" in faults(Guard(paths=["**"]), path, "a\nb\n", "a\n")


def test_a_star_stays_within_its_folder():
    paths = ["a.md", "docs/a.md", "docs/x/a.md", "docs/a_md"]
    assert [globs.matches(path, ["docs/*.md"]) for path in paths] == [False, True, False, False]
    assert [globs.matches(path, ["**/a.md"]) for path in paths] == [True, True, True, False]


def test_an_amount_is_read_as_it_is_shown_and_never_guessed():
    for amount in (0, 5, 99_999, 100_000, 10**17 - 1):
        assert books.hundredths(books.credits(amount)) == amount
    unclear = ("-5", "12,50", "1,0000", "0,500", "1.000,00", "1.005", "1e3", "")
    assert {books.hundredths(text) for text in unclear} == {None}


def test_applying_a_diff_gives_what_it_was_made_from():
    chance = random.Random(1)
    pieces = [
        "a\n",
        "b\n",
        "\n",
        "@@ -1 +1 @@\n",
        "-- x\n",
        "+\r\n",
        "\\ y\n",
        "\f",
        "é",
        "c\n" * 8,
    ]
    for _ in range(2000):
        before, after = ("".join(chance.choices(pieces, k=chance.randrange(8))) for _ in range(2))
        assert diffs.apply(before, diffs.make(before, after)) == after


def test_publishing_writes_all_or_nothing_and_finishes_what_a_kill_began(tmp_path):
    (repository := tmp_path / "client").mkdir()
    states = {"new/a": (None, "a\n"), "b": ("b\n", "bb\n"), "c": ("c\n", None)}
    changes = [
        {
            "path": path,
            "diff": diffs.make(old, new),
            "before": diffs.fingerprint(old),
            "after": diffs.fingerprint(new),
        }
        for path, (old, new) in states.items()
    ]
    call = {"repository": str(repository), "changes": changes}, SimpleNamespace(state_dir=tmp_path)

    def files():
        return {
            str(p.relative_to(repository)): p.read_text()
            for p in repository.rglob("*")
            if p.is_file()
        }

    (repository / "b").write_text("b\n")
    (repository / "c").write_text("theirs\n")
    with pytest.raises(PermanentError, match="`c` has changed"):
        publishing.publish(*call)
    assert files() == {"b": "b\n", "c": "theirs\n"}
    (repository / "b").write_text("bb\n")
    (repository / "c").write_text("c\n")
    assert publishing.publish_reconcile(*call) is None
    assert publishing.publish(*call) == publishing.publish_reconcile(*call)
    assert files() == {"new/a": "a\n", "b": "bb\n"}
    (repository / "new").rename(tmp_path / "outside")
    (repository / "new").symlink_to(tmp_path / "outside")
    with pytest.raises(PermanentError, match="is a link"):
        publishing.publish(*call)


@pytest.mark.parametrize("blocked", ["folder", "file/below"])
def test_a_file_that_cannot_be_written_leaves_the_others_unwritten(tmp_path, blocked):
    (repository := tmp_path / "client").mkdir()
    (repository / "folder").mkdir()
    (repository / "file").touch()
    new = {"diff": diffs.make(None, "a\n"), "before": None, "after": diffs.fingerprint("a\n")}
    changes = [new | {"path": path} for path in ("a", "new/b", blocked)]
    value = {"repository": str(repository), "changes": changes}
    with pytest.raises(PermanentError, match=f"`{blocked}` cannot be written"):
        publishing.publish(value, SimpleNamespace(state_dir=tmp_path))
    assert sorted(path.name for path in repository.rglob("*")) == ["file", "folder"]
