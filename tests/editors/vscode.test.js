import assert from "node:assert/strict";
import { existsSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { COMPANY, CUSTOMER, eventually, PROJECT, Sandbox, SCHEMA, VERTICAL, ZIAC } from "./support.js";
import { Workbench } from "./workbench.js";

const LANGUAGE = "#status\\.editor\\.mode";
const LINES = ".editor-group-container.active .editor-instance .view-lines";
const SUGGESTIONS = ".suggest-widget.visible";
const TERMINAL = ".terminal-wrapper.active .xterm-rows";
const TOASTS = ".notifications-toasts";

describe("VS Code", () => {
  const sandbox = new Sandbox();
  const code = new Workbench(sandbox);

  const restore = [];

  /** A failure leaves a picture of the window in .tools/screenshots. */
  const scenario = (name, body) =>
    test(name, async () => {
      try {
        await code.errors(0);
        await body();
      } catch (failure) {
        await code.screenshot(`failed ${name}`);
        throw failure;
      } finally {
        await code.reset();
        restore.splice(0).forEach((undo) => undo());
      }
    });

  const colourOf = (text) =>
    code.page.locator(`${LINES} span span`, { hasText: text }).first().evaluate((it) => getComputedStyle(it).color);

  before(async () => {
    const task = { label: "generate", type: "ziac", command: "build", project: "ref-core", config: "ci", args: ["--no-eval"] };
    sandbox.write(".vscode/tasks.json", JSON.stringify({ version: "2.0.0", tasks: [task] }));
    sandbox.write("other.yaml", "kind: nonsense\n");
    await code.start();
  });

  after(async () => {
    await code.stop();
    sandbox.remove();
  });

  scenario("front matter is YAML and the body Markdown, even after an unclosed quote", async () => {
    sandbox.write("draft/agent.spec.md", '\n---\n# comment\nfield: "unclosed\n---\n\nprose\n\n---\n\n# heading\n\nlater: text\n');
    restore.push(() => rmSync(sandbox.path("draft"), { recursive: true }));
    await code.open("draft/agent.spec.md");
    await eventually(async () => {
      const [comment, field, string, prose, heading, later] = await Promise.all(
        ["comment", "field", "unclosed", "prose", "heading", "later"].map(colourOf),
      );
      assert.equal(new Set([comment, field, string, prose]).size, 4);
      assert.ok(![comment, prose].includes(heading));
      assert.equal(later, prose);
    });
  });

  scenario("a company's charter is a spec, and is checked while typing", async () => {
    await code.open(COMPANY, "kind: company", 13);
    await code.shows(LANGUAGE, /ziac Spec/);
    await code.keys.type("x");
    await code.errors(1);
    await code.revert();
  });

  scenario("an error appears while typing, and clears", async () => {
    await code.open(PROJECT, "max_tool_calls: 10", 18);
    await code.keys.type("0");
    await code.errors(1);
    await code.keys.press("F8");
    await code.shows(".marker-widget", /E-LOOSEN/);
    await code.screenshot("diagnostic");
    await code.revert();
    await code.errors(0);
  });

  scenario("an unsaved schema is checked against the specs that use it", async () => {
    await code.open(SCHEMA, '"Verdict": {', 1);
    await code.keys.type("X");
    await code.errors("[1-9]\\d*");
    await code.revert();
    await code.errors(0);
  });

  scenario("completion offers a field's values as they are typed", async () => {
    await code.open(PROJECT, "forbid");
    await code.keys.press("Shift+End");
    await code.keys.type("qu");
    await code.shows(SUGGESTIONS, /queue_one/);
    await code.screenshot("completion");
    await code.keys.press("Enter");
    await code.shows(LINES, /overlap: queue_one$/m);
    await code.revert();
  });

  scenario("a snippet writes a whole record", async () => {
    await code.open(PROJECT, "max: 20}", 8);
    await code.keys.press("Enter");
    await code.keys.press("Backspace");
    await code.keys.type("trigger-sch");
    await code.shows(SUGGESTIONS, /trigger-schedule/);
    await code.keys.press("Enter");
    await code.keys.type("weekly");
    await code.shows(LINES, /^ {2}- id: weekly$/m);
    await code.shows(LINES, /^ {4}timezone: UTC$/m);
    await code.revert();
  });

  scenario("hover puts a cron in words", async () => {
    await code.open(PROJECT, "0 * * * *", 1);
    await code.command("Show or Focus Hover");
    await code.shows(".monaco-hover", /every hour/i);
    await code.screenshot("hover");
  });

  scenario("definition leads into the parent layer", async () => {
    await code.open(PROJECT, "pending_cases", 2);
    await code.keys.press("F12");
    await code.isAt(VERTICAL, sandbox.place(VERTICAL, "id: pending_cases").line);
  });

  scenario("the graph jumps to a node, and follows the editor and the disk", async () => {
    const node = (id) => code.graph.locator(`g.node[data-id="${id}"]`);
    await code.open(PROJECT);
    await code.page.getByRole("button", { name: "Show Graph" }).click();
    await node("draft").waitFor();
    const undo = sandbox.change(VERTICAL, "expiry: 3d", "expiry: 5d");
    await node("sign_off").getByText(/5 ?d/).waitFor();
    undo();
    await node("sign_off").getByText(/3 ?d/).waitFor();

    await node("sign_off").click();
    await code.isAt(VERTICAL, sandbox.place(VERTICAL, "id: sign_off").line);
    await code.screenshot("graph");
    await code.graph.locator('g.trigger[data-id="ask"]').press("Enter");
    await code.isAt(PROJECT, sandbox.place(PROJECT, "id: ask").line);

    await code.open(PROJECT, "Answers learners");
    await code.keys.insertText("<img src=x> 🎓 ");
    await code.graph.getByText("<img src=x> 🎓 Answers").waitFor();
    await code.revert();
    await code.open(PROJECT, "../example-academy");
    await code.keys.insertText("nowhere/deep/");
    await code.graph.getByText("Out of date").waitFor();
    await code.screenshot("graph out of date");
    await code.revert();
    await code.graph.getByText("Out of date").waitFor({ state: "detached" });
  });

  scenario("the graph's page runs no script but its own", async () => {
    await code.open(PROJECT);
    await code.command("ziac: Show Graph");
    const ran = await code.graph.locator("#picture").evaluate((picture) => {
      picture.append(Object.assign(document.createElement("script"), { textContent: "window.ran = true" }));
      return window.ran;
    });
    assert.equal(ran, undefined);
  });

  scenario("the resolved spec follows unsaved text", async () => {
    const view = '.monaco-editor[data-uri^="ziac-resolved"] .view-lines';
    await code.open(PROJECT);
    await code.command("ziac: Show Resolved Spec");
    await code.shows(view, /"drafted by an AI"/);
    await code.open(CUSTOMER, "drafted by an AI}");
    await code.keys.insertText("🎓 ");
    await code.shows(view, /"🎓 drafted by an AI"/);
    await code.screenshot("resolved");
    await code.keys.insertText("}}");
    await code.shows(view, /^\/\/ Out of date. The spec has errors/m);
    await code.revert();
    await code.shows(view, /^(?![^]*Out of date)[^]*"drafted by an AI"/);
  });

  scenario("tasks build and evaluate", async () => {
    await code.command("Tasks: Run Task");
    await code.pick("generate");
    await code.shows(TERMINAL, /generated/);
    assert.ok(existsSync(sandbox.path("ref-core/dist/ci/generation.json")));

    await code.command("Tasks: Run Build Task");
    await code.shows(".quick-input-list", /build local \(ref-core\)/);
    await code.keys.press("Escape");

    await code.open(PROJECT);
    await code.command("ziac: Run Evals");
    await code.pick("ci");
    await code.shows(TERMINAL, /rehearsed/, 240);
    await code.screenshot("task");
    await code.command("View: Toggle Panel Visibility");
  });

  scenario("only specs and configurations change language", async () => {
    const languages = { [PROJECT]: /ziac Spec/, "ref-core/ci.build.yaml": /ziac Build/, "README.md": /Markdown/, "other.yaml": /YAML/ };
    for (const [file, language] of Object.entries(languages)) {
      await code.open(file);
      await code.shows(LANGUAGE, language);
    }
    await code.errors(0);
  });

  scenario("a lock that names another version is reported", async () => {
    await code.open(PROJECT);
    restore.push(sandbox.change("ref-core/af.lock", /"ziac": "[^"]*"/, '"ziac": "0.0.7"'));
    await code.shows(TOASTS, /ref-core\/af.lock names ziac 0.0.7, but .*bin\/ziac is \d/);
    await code.screenshot("version");
  });

  scenario("a missing ziac is reported, found once it is there, and started again when replaced", async () => {
    restore.push(sandbox.change(CUSTOMER, "max_tool_calls: 12", "max_tool_calls: 9"));
    await code.errors(1);
    await code.configure({ "ziac.path": "ziac-elsewhere" });
    await code.shows(TOASTS, /ziac-elsewhere is not on PATH/);
    await code.errors(0);
    await code.screenshot("missing");
    symlinkSync(ZIAC, `${sandbox.program}-elsewhere`);
    await code.page.getByRole("button", { name: "Try Again" }).click();
    await code.errors(1);

    symlinkSync(process.execPath, `${sandbox.program}-new`);
    renameSync(`${sandbox.program}-new`, `${sandbox.program}-elsewhere`);
    await code.shows(TOASTS, /ziac-elsewhere is not ziac/);
  });
});
