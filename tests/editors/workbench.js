// Drives VS Code (code-server, in Chromium) by keyboard and mouse, with the packaged extension installed.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { EDITORS, eventually, ROOT } from "./support.js";

const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  "workbench.editor.enablePreview": false,
  "chat.disableAIFeatures": true,
  "workbench.editor.useModal": "off",
  "[jsonc]": { "editor.autoClosingBrackets": "never", "editor.autoClosingQuotes": "never", "editor.autoSurround": "never" },
  "editor.cursorBlinking": "solid",
  "editor.experimental.asyncTokenization": false,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "terminal.integrated.gpuAcceleration": "off",
};

export class Workbench {
  constructor(sandbox) {
    this.sandbox = sandbox;
    this.data = join(sandbox.home, "code");
  }

  async start() {
    mkdirSync(join(this.data, "User"), { recursive: true });
    writeFileSync(join(this.data, "User/settings.json"), JSON.stringify(SETTINGS));
    const node = join(EDITORS, "bin/node");
    const entry = join(EDITORS, "share/code-server/out/node/entry.js");
    const common = [entry, "--user-data-dir", this.data, "--extensions-dir", join(this.data, "extensions")];
    const env = { ...this.sandbox.env, PASSWORD: randomUUID(), EXTENSIONS_GALLERY: "{}" };
    execFileSync(node, [...common, "--install-extension", join(ROOT, "editors/vscode/dist/ziac.vsix")], { env });

    const quiet = ["telemetry", "update-check", "workspace-trust", "proxy"].map((it) => `--disable-${it}`);
    this.server = spawn(node, [...common, ...quiet, "--bind-addr", "127.0.0.1:0"], { env, detached: true });
    let log = "";
    for (const stream of [this.server.stdout, this.server.stderr]) stream.on("data", (text) => (log += text));
    const url = await eventually(() => /listening on (http:\S+)/.exec(log)?.[1] ?? assert.fail(log));

    const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
    this.browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
    this.page = await this.browser.newPage({ viewport: { width: 1400, height: 950 } });
    this.keys = this.page.keyboard;
    await this.page.request.post(`${url}login`, { form: { password: env.PASSWORD } });
    await this.page.goto(`${url}?folder=${encodeURIComponent(this.sandbox.folder)}`);
    await this.page.getByRole("treeitem", { name: "ref-core" }).waitFor({ timeout: 90_000 });
    // A new profile's first window is up before it has read its extensions.
    await eventually(async () => {
      await this.keys.press("Escape");
      await this.keys.press("F1");
      await this.page.locator(".quick-input-box input").fill(">ziac: Restart", { timeout: 2000 });
      await this.shows(".quick-input-list", /Restart Server/, 2);
    }, 90);
    await this.keys.press("Escape");
  }

  async stop() {
    await this.browser?.close();
    if (this.server?.exitCode !== null) return;
    process.kill(-this.server.pid, "SIGKILL");
    await once(this.server, "exit");
  }

  async configure(settings) {
    await this.command("Preferences: Open Workspace Settings (JSON)");
    await this.page.locator('.monaco-editor.focused[data-uri$="settings.json"]').waitFor();
    await this.keys.press("Control+A");
    await this.keys.insertText(JSON.stringify(settings));
    await this.keys.press("Control+S");
    await this.page.locator(".tab.dirty").waitFor({ state: "detached" });
  }

  /** Types into the open quick pick, and takes the row that has the text. */
  async pick(typed, row = typed) {
    await this.page.locator(".quick-input-box input").fill(typed);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().click();
  }

  async command(title) {
    await this.keys.press("F1");
    await this.pick(`>${title}`, title);
  }

  /** Puts the cursor where the text starts in the saved file, or some characters on. */
  async open(file, text = "", offset = 0) {
    const { line, column } = this.sandbox.place(file, text || this.sandbox.read(file));
    await this.keys.press("F1");
    await this.pick(`${this.sandbox.path(file)}:${line}:${column + offset}`, file.split("/").at(-1));
    await this.isAt(file, line);
  }

  async isAt(file, line) {
    await this.page.locator(`.editor-group-container.active .monaco-editor.focused[data-uri$="${file}"]`).waitFor();
    await this.shows("#status\\.editor\\.selection", new RegExp(`Ln ${line},`));
  }

  async text(selector) {
    return (await this.page.locator(selector).allInnerTexts()).join("\n").replaceAll("\u00a0", " ");
  }

  async shows(selector, pattern, seconds) {
    await eventually(async () => assert.match(await this.text(selector), pattern), seconds);
  }

  async errors(count) {
    await this.shows("#status\\.problems", new RegExp(`^\\s*${count}\\s+0\\s*$`));
  }

  /** Closes every editor, without saving. */
  async reset() {
    await this.keys.press("Escape");
    while (await this.page.locator(".tab.dirty").count()) {
      await this.page.locator(".tab.dirty").first().click();
      await this.revert();
    }
    await this.command("View: Close All Editors");
    await this.page.locator(".tab").first().waitFor({ state: "detached" });
  }

  async revert() {
    await this.keys.press("Escape");
    await this.command("File: Revert File");
    await this.page.locator(".editor-group-container.active .tab.active.dirty").waitFor({ state: "detached" });
  }

  /** The page of the graph, which is a frame in a frame. */
  get graph() {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  async screenshot(name) {
    await this.page?.screenshot({ path: join(ROOT, ".tools/screenshots", `${name.replace(/\W+/g, "-")}.png`) });
  }
}
