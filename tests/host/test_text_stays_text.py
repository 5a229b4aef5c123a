"""The awkward worker, built for every target, read back, run, and opened in a browser."""

import ast
import json
import re
import sys
import tomllib
import zipfile

import pytest
import yaml

from awkward import CONFIGS, IDS, LINE, MARK, PERSON, RECORD, TEXT, Awkward, unspoiled_fields
from awkward_runs import assert_sent, browse, signed_in, with_its_own_tools
from harness import edit, run
from sdk_worker import SdkAccount
from zia import write

IN_MARKDOWN = (
    r"""zq7 "a" 'b' {c} {{ 7\*7 }} &#36;{{ secrets.X }} &#36;(id) &#96;d&#96; \\n \\ %s """
    r"""{env:HOME} \</script>\<zq7> \&lt; \# --> \]\]>"""
)


def texts_in(value):
    if isinstance(value, dict | list):
        inner = [*value, *value.values()] if isinstance(value, dict) else value
        return [text for each in inner for text in texts_in(each)]
    return [value] if isinstance(value, str) and MARK in value else []


def front_matter(text):
    return yaml.safe_load(re.match(r"(?s)---\n(.*?)\n---\n", text)[1])


def judge(name, text):
    readers = {"json": json.loads, "toml": tomllib.loads, "yaml": yaml.safe_load}
    suffix = name.rpartition(".")[2]
    if suffix in readers:
        return texts_in(readers[suffix](text))
    if suffix == "py":
        nodes = ast.walk(ast.parse(text))
        return texts_in([node.value for node in nodes if isinstance(node, ast.Constant)])
    # A workflow, a script or a Dockerfile has no need of any of it.
    assert suffix == "md", name
    body = re.sub(r"(?s)\A---\n.*?\n---\n", "", text)
    assert not re.search(r"(?<!\\)</script>|\$\{\{|\$\(id\)", body), name
    assert not any(MARK in code for code in body.split("```")[1::2]), name
    assert body.count(MARK) == body.count(IN_MARKDOWN) * LINE.count(MARK), name
    return texts_in(front_matter(text)) if body != text else []


def test_every_text_field_of_the_published_schemas_is_tried(tmp_path):
    worker = Awkward(tmp_path, IDS[:2], configs=["sdk"])
    # These name something that must exist, so they are tried below, and refused.
    assert unspoiled_fields("spec", worker.specs) == {
        *("extends", "extends.git", "extends.rev", "extends.path"),
        *("knowledge.release", "tools.*.protocol_version"),
    }
    unspoiled = unspoiled_fields("build", Awkward(tmp_path / "all", IDS[:2]).configs.values())
    assert unspoiled == {"spec_hash", "bindings.triggers.*.endpoint"}
    text, spec = json.dumps(TEXT), worker.folder / "agent.spec.md"
    worker.ziac("lock")
    for path, old, new in [
        (spec, '"../parent"', text),
        (spec, '"../parent"', json.dumps(dict.fromkeys(["git", "rev", "path"], TEXT))),
        (spec, '"mode"', f'"knowledge": {{"release": {text}, "url": "http://127.0.0.1:9"}},"mode"'),
        (spec, '"2025-11-25"', text),
        (worker.folder / "sdk.build.yaml", '"/on/class"', text),
        (worker.folder / "sdk.build.yaml", '"sha256:', text[:-1]),
    ]:
        before = path.read_text()
        edit(path, old, new)
        report = json.loads(worker.ziac("build", "--no-eval", "--format", "json", status=1))
        assert report["diagnostics"], new
        path.write_text(before)


def test_on_every_target(tmp_path):
    worker, targets = Awkward(tmp_path, IDS[:7]).approve(), set()
    for config in CONFIGS:
        out = worker.build(config, "--no-eval")
        files = {str(path): path.read_bytes() for path in out.rglob("*") if path.is_file()}
        for archive in map(zipfile.ZipFile, out.rglob("*.zip")):
            files |= {each: archive.read(each) for each in archive.namelist()}
        marked = {
            path: data.decode()
            for path, data in files.items()
            if f"{MARK} ".encode() in data and not path.endswith(".zip")
        }
        found = [text for path, data in marked.items() for text in judge(path, data)]
        # A listing cuts a name short, and a selector holds its key as JSON.
        whole = (LINE, json.dumps(LINE)[1:-1])
        found = [" ".join(it.split()) for it in found]
        changed = [it for it in found if not (LINE.startswith(it) or any(w in it for w in whole))]
        assert found and changed == [], config
        targets.add(json.loads((out / "generation.json").read_text())["adapter"]["target"])
    assert len(targets) == 8


def test_it_is_type_checked_and_runs_and_its_pages_show_text(tmp_path, model, page):
    worker = Awkward(tmp_path, IDS[:7], configs=["sdk"]).approve()
    account = SdkAccount(tmp_path / "home", model, worker.build("sdk", "--no-eval"))
    account.env |= {"ZIAC_PYTHON": sys.executable, "SEND_KEY": "k" * 16}
    assert account.worker("typecheck")["ok"]
    for check in (["check"], ["format", "--diff"]):
        run("ruff", *check, "--no-cache", "models.py", cwd=account.main.parent)
    model.script = with_its_own_tools
    account.worker("run", "--input", json.dumps(RECORD))
    with account.serving() as url:
        signed_in(page, account, url)
        seen = browse(page, f"{url}/inbox/")
        [request] = {it for it, text in seen.items() if "Exactly what happens" in text}
        assert LINE in seen[request]
        page.goto(request)
        with page.expect_navigation():
            page.get_by_role("button", name="Approve", exact=True).click()
        assert assert_sent(account, IDS[:7])["approvals"][0]["identity"] == PERSON
        assert any("/runs/" in it and LINE in text for it, text in browse(page, page.url).items())

    worker.ziac("catalog", "..", "--out", "../site")
    seen = browse(page, (tmp_path / "site/index.html").as_uri())
    assert len(seen) == 3 and all(LINE in text for text in seen.values())
    (tmp_path / "graph.svg").write_text(worker.ziac("graph", "--format", "svg"))
    [picture] = browse(page, (tmp_path / "graph.svg").as_uri()).values()
    assert all(id in picture for id in IDS[:7])


@pytest.mark.parametrize("function", ["json.py:class", "json.py:None", "v1.0/json.py:due"])
def test_a_function_that_python_cannot_load_is_refused_and_gets_no_stub(tmp_path, function):
    worker = Awkward(tmp_path, IDS[:2], configs=["sdk"])
    edit(worker.folder / "sdk.build.yaml", "json.py:due", function)
    source = (worker.folder / "json.py").read_text()
    path = write(worker.folder, {function.partition(":")[0]: source}) / function.partition(":")[0]
    report = json.loads(worker.approve().ziac("build", "--no-eval", "--format", "json", status=1))
    faults = [it["field"] for it in report["diagnostics"] if it["code"] == "E-CAP"]
    assert (faults, path.read_text()) == (["bindings.actions.due"], source)


def test_a_role_named_grader_is_held_to_the_targets_provider(tmp_path):
    worker = Awkward(tmp_path, IDS[:2], configs=["codex"])
    worker.configs["codex"]["models"]["grader"] = {"provider": "anthropic", "model": "any"}
    (worker.folder / "codex.build.yaml").write_text(json.dumps(worker.configs["codex"]))
    assert "the role `grader` has one of `anthropic`" in worker.ziac("check", status=1)


def test_a_name_that_starts_one_of_opencodes_own_tools_does_not_lift_the_fence(tmp_path):
    out = Awkward(tmp_path, IDS[:2], "apply", ["opencode"]).approve().build("opencode", "--no-eval")
    script = """
        const { Worker } = await import("./index.js");
        const judge = (await Worker({ directory: "." }))["tool.execute.before"];
        for (const tool of ["apply_submit", "apply_patch"]) {
          const judged = judge({ tool }, { args: { path: "worker/main.py" } });
          console.log(await judged.then(() => "allowed", () => "denied"));
        }"""
    done = run("node", "--input-type=module", "--eval", script, cwd=out / "plugins/apply")
    assert done.stdout.split() == ["allowed", "denied"]
