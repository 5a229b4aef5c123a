// Keeps one `ziac lsp` running for the window.

import { unwatchFile, watchFile } from "node:fs";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { LANGUAGES } from "./layers";
import { findProgram, openPathSetting, PATH_SETTING, type Program } from "./program";

const SOURCES = LANGUAGES.map((language) => ({ scheme: "file", language }));
/** Schemas, fixtures, knowledge pages and bound code. The server reads their unsaved text, and answers nothing for them. */
const ARTIFACTS = ["json", "jsonc", "yaml", "markdown", "python"].map((language) => ({ scheme: "file", language }));
/** Views redraw at most this often while someone types. */
const REDRAW_MS = 100;

interface Views {
  "ziac/graph": { svg: string; nodes: Record<string, lsp.Location> };
  "ziac/resolved": { text: string };
}

export class Server implements vscode.Disposable {
  /** Nothing while there is none to run. */
  program: Program | undefined;

  private client: lsp.LanguageClient | undefined;
  /** Restarts wait for each other, or two servers could be left running. */
  private lastRestart = Promise.resolve();
  private redraw: NodeJS.Timeout | undefined;
  private readonly restarted = new vscode.EventEmitter<void>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly output = vscode.window.createOutputChannel("ziac", { log: true });
  private readonly parts = vscode.Disposable.from(
    this.restarted,
    this.changed,
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(PATH_SETTING)) void this.restart();
    }),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.uri.scheme === "file") this.noteChange();
    }),
  );

  readonly onDidRestart = this.restarted.event;
  /** Any view may be out of date. */
  readonly onDidChange = this.changed.event;

  restart(): Promise<void> {
    return (this.lastRestart = this.lastRestart.then(async () => {
      await this.stop();
      await this.start().catch((cause: Error) => void this.report(cause));
      this.restarted.fire();
      this.noteChange();
    }));
  }

  async stop(): Promise<void> {
    const client = this.client;
    if (this.program) unwatchFile(this.program.path, this.onReplaced);
    this.client = this.program = undefined;
    await client?.dispose().catch((cause: Error) => this.output.warn(cause.message));
  }

  /** The view of a spec's unsaved text, or the reason that there is none. */
  async view<Method extends keyof Views>(method: Method, spec: vscode.Uri): Promise<Views[Method] | string> {
    await this.lastRestart;
    if (!this.client?.isRunning()) return "ziac is not running.";
    try {
      const view = await this.client.sendRequest<Views[Method] | null>(method, { uri: spec.toString() });
      return view ?? "The spec has errors: see Problems.";
    } catch (cause) {
      return `ziac did not answer: ${cause instanceof Error ? cause.message : String(cause)}`;
    }
  }

  dispose(): void {
    clearTimeout(this.redraw);
    this.parts.dispose();
  }

  private async start(): Promise<void> {
    this.program = await findProgram();
    watchFile(this.program.path, { interval: 2000, persistent: false }, this.onReplaced);
    this.output.info(`Running ${this.program.path}, version ${this.program.version}`);
    this.client = new lsp.LanguageClient(
      "ziac",
      { command: this.program.path, args: ["lsp"] },
      { documentSelector: SOURCES, outputChannel: this.output, initializationOptions: { notifyChanges: true } },
    );
    this.client.registerFeature(artifactSync(this.client));
    this.client.onNotification("ziac/changed", () => this.noteChange());
    await this.client.start();
  }

  /** After an upgrade, the command line runs the new program. */
  private readonly onReplaced = (): void => void this.restart();

  private noteChange(): void {
    this.redraw ??= setTimeout(() => {
      this.redraw = undefined;
      this.changed.fire();
    }, REDRAW_MS);
  }

  private async report(cause: Error): Promise<void> {
    this.output.error(cause.message);
    const choice = await vscode.window.showErrorMessage(cause.message, "Try Again", "Open Setting");
    if (choice === "Try Again") await this.restart();
    if (choice === "Open Setting") openPathSetting();
  }
}

/** Sends the server the artifacts' edits, without making it a formatter or any other provider for them. */
function artifactSync(client: lsp.LanguageClient): lsp.StaticFeature {
  const registerOptions = { documentSelector: ARTIFACTS, syncKind: lsp.TextDocumentSyncKind.Incremental } as const;
  const registration = { id: "artifacts", registerOptions };
  return {
    initialize() {
      client.getFeature(lsp.DidOpenTextDocumentNotification.method).register(registration);
      client.getFeature(lsp.DidChangeTextDocumentNotification.method).register(registration);
      client.getFeature(lsp.DidCloseTextDocumentNotification.method).register(registration);
    },
    fillClientCapabilities() {},
    getState: () => ({ kind: "static" }),
    clear() {},
  };
}
