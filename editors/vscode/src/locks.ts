// Says which ziac runs, and warns where a project's af.lock names another.

import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import { folderOf, LANGUAGES, nameOf } from "./layers";
import { openPathSetting, PATH_SETTING } from "./program";
import type { Server } from "./server";

const LOCK_FILE = "af.lock";

export class Locks implements vscode.Disposable {
  /** Each warning pops up once. The status item keeps it for as long as it is true. */
  private readonly shown = new Set<string>();
  private readonly status = vscode.languages.createLanguageStatusItem("ziac.version", LANGUAGES);
  private readonly parts: vscode.Disposable;

  constructor(private readonly server: Server) {
    const watcher = vscode.workspace.createFileSystemWatcher(`**/${LOCK_FILE}`);
    const events: vscode.Event<unknown>[] = [
      server.onDidRestart,
      vscode.window.onDidChangeActiveTextEditor,
      watcher.onDidCreate,
      watcher.onDidChange,
      watcher.onDidDelete,
    ];
    this.parts = vscode.Disposable.from(this.status, watcher, ...events.map((event) => event(() => this.compare())));
    this.status.name = "ziac";
    this.status.command = { title: "Choose", command: "workbench.action.openSettings", arguments: [PATH_SETTING] };
  }

  dispose(): void {
    this.parts.dispose();
  }

  private compare(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (!document || !LANGUAGES.includes(document.languageId)) return;
    const program = this.server.program;
    if (!program) return this.setStatus("ziac is not running", "", vscode.LanguageStatusSeverity.Error);

    const lock = vscode.Uri.joinPath(folderOf(document.uri), LOCK_FILE);
    const locked = lockedVersion(lock);
    if (locked === undefined || locked === program.version) {
      return this.setStatus(`ziac ${program.version}`, program.path, vscode.LanguageStatusSeverity.Information);
    }
    this.setStatus(`ziac ${program.version}`, `${LOCK_FILE} names ${locked}`, vscode.LanguageStatusSeverity.Warning);
    void this.warn(
      `${nameOf(lock)}/${LOCK_FILE} names ziac ${locked}, but ${program.path} is ${program.version}. ` +
        `Use ziac ${locked}, or run "ziac lock" to move the project to this one.`,
    );
  }

  private setStatus(text: string, detail: string, severity: vscode.LanguageStatusSeverity): void {
    Object.assign(this.status, { text, detail, severity });
  }

  private async warn(message: string): Promise<void> {
    if (this.shown.has(message)) return;
    this.shown.add(message);
    if (await vscode.window.showWarningMessage(message, "Open Setting")) openPathSetting();
  }
}

/** Nothing for a lock that is missing or damaged, which `ziac build` reports. */
function lockedVersion(lock: vscode.Uri): string | undefined {
  try {
    const version: unknown = JSON.parse(readFileSync(lock.fsPath, "utf8").replace(/^\uFEFF/, "")).toolchain.ziac;
    // A notification turns Markdown links into commands, and the lock may be a stranger's.
    return typeof version === "string" && /^[\w.+-]+$/.test(version) ? version : undefined;
  } catch {
    return undefined;
  }
}
