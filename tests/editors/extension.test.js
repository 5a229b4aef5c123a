// What can be checked of the VS Code extension without VS Code.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { ROOT, Sandbox, ZIAC } from "./support.js";

const read = (file) => JSON.parse(readFileSync(join(ROOT, "editors/vscode", file), "utf8"));
const snippets = Object.values({ ...read("snippets/spec.json"), ...read("snippets/build.json") });
const sandbox = new Sandbox();
after(() => sandbox.remove());

/** A snippet's text if every placeholder is left as it is. */
function expand(prefix, indent = "") {
  const defaults = {};
  return snippets
    .find((it) => it.prefix === prefix)
    .body.map((line) => `${indent}${line.replaceAll("\t", "  ")}\n`)
    .join("")
    .replace(/\$\{(\d)(?::((?:\\}|[^}])*)|\|([^,]*)[^|]*\|)}/g, (_, stop, text, choice) => (defaults[stop] = text ?? choice))
    .replace(/\$(\d)/g, (_, stop) => defaults[stop] ?? "")
    .replaceAll("\\}", "}");
}

function assertAccepted(folder) {
  const { status, stdout, stderr } = spawnSync(ZIAC, ["check", sandbox.path(folder)], { encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
}

test("the extension has ziac's version", () => {
  assert.equal(execFileSync(ZIAC, ["--version"], { encoding: "utf8" }).trim(), `ziac ${read("package.json").version}`);
});

test("the snippets for a whole file pass check", () => {
  for (const prefix of ["project", "package"]) {
    sandbox.write(`${prefix}/agent.spec.md`, expand(prefix));
    assertAccepted(prefix);
  }
});

test("the other snippets together make a worker that passes check", () => {
  const under = (field, start, indent = "  ") =>
    `${field}:\n${snippets.filter((it) => it.prefix.startsWith(start)).map((it) => expand(it.prefix, indent)).join("")}`;
  const lists = { tools: "tool-", resources: "resource", reviewers: "reviewer", roles: "role-", actions: "action-" };
  const more = { triggers: "trigger-", invariants: "invariant", acceptance: "criterion-" };
  const records = Object.entries({ ...lists, ...more }).map(([field, start]) => under(field, start));
  const fields = `mode: 2\nlevel: rostered_worker\nshape: maker_checker\n${records.join("")}`;
  const flow = `graph:\n${under("  nodes", "node-", "    ")}${expand("loop-checked")}`;
  sandbox.write("whole/agent.spec.md", expand("project").replace("mode: 1\n", fields + flow));
  for (const file of ["roles/writer.md", "rubrics/clear.md"]) sandbox.write(`whole/${file}`, "Be clear.\n");
  for (const file of ["case.json", "case.expected.json"]) sandbox.write(`whole/fixtures/${file}`, "{}\n");
  sandbox.write("whole/src/tools.py", "def look_up(value, context): ...\ndef verify(value, context): ...\n");

  const bindings = [
    `  tools:\n${expand("bind-function", "    ")}${expand("bind-url", "    ")}`,
    `  resources:\n${expand("bind-store", "    ")}`,
    "  actions: {verify: 'src/tools.py:verify'}\n",
    "  triggers: {daily: {scheduler: builtin}, arrived: {endpoint: /arrived}}\n",
    "  isolation: {environment: process, evidence: A process of its own.}\n",
    "  reviewers: {lead: {notify: console}}\n",
  ];
  sandbox.write("whole/local.build.yaml", expand("configuration") + bindings.join("") + under("data_inventory", "inventory-"));
  assertAccepted("whole");
});
