"""The tutorial is followed as it is written, and the manual's links and commands exist."""

import os
import re

from harness import ROOT, ZIAC, edit, installer_environment, run
from terminal import confirm

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page.read_text())


def test_the_tutorial_ends_with_one_send(tmp_path):
    env = installer_environment() | {"ZIAC_CLAUDE": "/bin/false", "PWD": str(tmp_path)}
    env["PATH"] = f"{os.path.dirname(os.path.abspath(ZIAC))}:{env['PATH']}"
    folder, lasting, shown = tmp_path / "notices", [f"cd '{tmp_path}'"], ""
    for language, text in blocks(ROOT / "docs/tutorial.md"):
        if language == "sh":
            status, shown = confirm(["bash", "-ec", "\n".join([*lasting, text])], "approve", env)
            assert status == text.count("# fails"), shown
            lasting += re.findall(r"(?m)^(?:cd|export) .*", text)
        elif language == "diff":
            name, *lines = text.splitlines(keepends=True)
            old, new = ("".join(each[1:] for each in lines if each[0] == sign) for sign in "-+")
            edit(folder / name.removeprefix("--- ").strip(), old, new)
        else:
            assert text.strip() in shown
    assert len(list((tmp_path / "state/files").iterdir())) == 1


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}

    dead = []
    for page in PAGES:
        prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text())
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{page.name}: {path}#{anchor}")
    assert dead == []


def test_every_ziac_command_shown_has_the_flags_shown():
    scripts = (text for page in PAGES for language, text in blocks(page) if language == "sh")
    shown = re.findall(r"(?m)^ziac (\w+)(.*?)(?: -- .*|\s#.*)?$", "\n".join(scripts))
    helps = {command: run(ZIAC, command, "--help").stdout for command in dict(shown)}
    flags = [
        (command, flag) for command, rest in shown for flag in re.findall(r" (--[\w-]+)", rest)
    ]
    assert len(flags) > 20
    assert [(command, flag) for command, flag in flags if flag not in helps[command]] == []


def test_every_test_that_the_requirements_name_exists():
    def exists(path, test):
        declared = rf"(?m)^def {test}\(|#\[test\]\s+fn {test}\("
        file = ROOT / path
        return file.is_file() and (not test or re.search(declared, file.read_text()))

    page = (ROOT / "docs/requirements.md").read_text()
    named = re.findall(r"`([^`\s:]+/[^`\s:]+)(?:::([^`]+))?`", page)
    assert len(named) > 200
    assert [each for each in named if not exists(*each)] == []
