"""The storefront in a real browser, and the evidence behind `live`."""

import json
import re
import shutil

from playwright.sync_api import expect, sync_playwright

from harness import ZIAC, edit, installer_environment, run
from scripts import work_or_grade

MANIFESTS = {
    "sorter": {"area": "Support", "tags": ["mail", "R&D + #1"], "license": {"tier": "personal"}},
    "copier": {"area": "Finance", "tags": ["mail"], "team": "books", "status": "live"},
}


def ziac(folder, *words):
    return run(ZIAC, *words, cwd=folder, env=installer_environment()).stdout


def describe(folder, manifest):
    spec = folder / "agent.spec.md"
    spec.write_text(re.sub(r"(?m)^manifest:.*\n( .*\n)*", "", spec.read_text()))
    edit(spec, "\naf_spec: 1\n", f"\naf_spec: 1\nmanifest: {json.dumps(manifest)}\n")


def live(folder):
    entries = json.loads(ziac(folder, "catalog", "--format", "json"))["entries"]
    return {entry["path"] for entry in entries if entry["status"] == "live"}


def test_a_visitor_searches_filters_and_follows_a_tag(tmp_path):
    for name, manifest in MANIFESTS.items():
        ziac(tmp_path, "new", name, "--shape", "maker_checker", "--owner", "me@example.org")
        describe(tmp_path / name, manifest | {"about": f"It is the {name[::-1]} one."})
    ziac(tmp_path, "new", "bare", "--shape", "triage", "--owner", "me@example.org")
    ziac(tmp_path, "catalog")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, asked = browser.new_page(viewport={"width": 360, "height": 740}), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto((tmp_path / "dist/catalog/index.html").as_uri())
        titles = page.locator(".card:visible h3")
        expect(titles).to_have_text(["copier", "sorter", "bare"])
        for name, value, wanted in [
            ("area", "Support", ["sorter"]),
            ("tag", "mail", ["copier", "sorter"]),
            ("tier", "personal", ["sorter"]),
            ("team", "books", ["copier"]),
            ("status", "stub", ["sorter", "bare"]),
        ]:
            page.locator(f"select[name={name}]").select_option(value)
            expect(titles).to_have_text(wanted)
            page.get_by_role("button", name="Clear").click()
        page.get_by_label("Search").fill("RETROS mail")
        expect(titles).to_have_text(["sorter"])
        page.get_by_role("link", name="sorter").click()
        expect(page.locator("figure svg .node").first).to_be_visible()
        expect(page.get_by_text("a person, each time")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.get_by_role("link", name="R&D + #1").click()
        expect(titles).to_have_text(["sorter"])
        page.get_by_role("link", name="sorter").click()
        link = page.get_by_role("link", name="agent.spec.md").evaluate("link => link.href")
        assert link == (tmp_path / "sorter/agent.spec.md").as_uri()
        assert all(url.startswith("file:") for url in asked)


def test_live_needs_a_live_run_of_the_current_build(project, account):
    for name in ("ref-core", "education-support", "month-end"):
        describe(project.examples / name, {"status": "live"})
    account.model.script = work_or_grade
    project.build("--live", env=account.env)
    assert live(project.examples) == {"ref-core", "education-support"}
    edit(project.folder / "src/support.py", "passed=not faults", "passed=not (faults)")
    project.approve()
    assert live(project.examples) == set()
