// Types into Helix, in tmux, with only editors/helix as its configuration.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { COMPANY, EDITORS, eventually, PROJECT, ROOT, Sandbox, VERTICAL } from "./support.js";

describe("Helix", () => {
  const sandbox = new Sandbox();
  const env = { ...sandbox.env, HELIX_RUNTIME: join(EDITORS, "libexec/helix/runtime"), COLORTERM: "truecolor" };
  const tmux = (...args) =>
    execFileSync(join(EDITORS, "bin/tmux"), ["-u", "-f", "/dev/null", "-S", join(sandbox.home, "tmux"), ...args], {
      env,
      cwd: sandbox.folder,
      encoding: "utf8",
    });
  const type = (text) => tmux("send-keys", "-l", text);
  const shows = (pattern, ...flags) => eventually(() => assert.match(tmux("capture-pane", "-p", ...flags), pattern));
  const leaveInsertMode = async () => {
    tmux("send-keys", "Escape");
    await shows(/ NOR /);
  };

  before(async () => {
    cpSync(join(ROOT, "editors/helix"), join(sandbox.home, ".config/helix"), { recursive: true });
    tmux("new-session", "-d", "-x", "180", "-y", "50", join(EDITORS, "bin/hx"), PROJECT);
    await shows(/af_spec/);
  });

  after(() => {
    tmux("kill-server");
    sandbox.remove();
  });

  test("the front matter is highlighted", () => shows(/m(owner)\x1b\[/, "-e"));

  test("an error appears while typing, and clears", async () => {
    type("/max_tool_calls\rA0");
    await leaveInsertMode();
    await shows(/E-LOOSEN/);
    type("u");
    await shows(/^(?![^]*●)/);
  });

  test("completion offers a field's values", async () => {
    type("/forbid\rcqu");
    await shows(/queue_one/);
    await leaveInsertMode();
    type("u");
  });

  test("gd leads into the parent layer", async () => {
    type("/pending_cases\rgd");
    await shows(new RegExp(`NOR +${VERTICAL} .* ${sandbox.place(VERTICAL, "id: pending_cases").line}:`));
  });

  test("hover explains a field of a configuration", async () => {
    type(":open ref-core/local.build.yaml\r/^target\r k");
    await shows(/Where the worker runs/);
  });

  test("hover explains a field of a company's charter", async () => {
    type(`:open ${COMPANY}\r/^max_active\r k`);
    await shows(/How many jobs may be executing/);
  });

  test("other Markdown keeps its language", async () => {
    type(":open README.md\r:set-language\r");
    await shows(/^markdown *$/m);
  });
});
