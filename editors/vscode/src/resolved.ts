// The resolved spec, as a read-only document that follows every edit.

import * as vscode from "vscode";
import { folderOf, nameOf, specOf } from "./layers";
import type { Server } from "./server";

const SCHEME = "ziac-resolved";

export class ResolvedSpecs implements vscode.TextDocumentContentProvider, vscode.Disposable {
  /** Shown under a notice while the spec is half-typed, so that the reader keeps their place. */
  private readonly lastResolved = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly parts: vscode.Disposable;

  readonly onDidChange = this.changed.event;

  constructor(private readonly server: Server) {
    this.parts = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.lastResolved.delete(uri.toString())),
      server.onDidChange(() => this.refresh()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.refresh()),
    );
  }

  async show(spec: vscode.Uri): Promise<void> {
    const view = vscode.Uri.joinPath(folderOf(spec), `${nameOf(spec)}.resolved.jsonc`).with({ scheme: SCHEME });
    await vscode.window.showTextDocument(view, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
  }

  async provideTextDocumentContent(view: vscode.Uri): Promise<string> {
    const spec = specOf(view.with({ scheme: "file" }));
    const answer = spec ? await this.server.view("ziac/resolved", spec) : "The spec is gone.";
    if (typeof answer !== "string") {
      this.lastResolved.set(view.toString(), answer.text);
      return answer.text;
    }
    const earlier = this.lastResolved.get(view.toString());
    return earlier === undefined ? `// ${answer}\n` : `// Out of date. ${answer}\n${earlier}`;
  }

  dispose(): void {
    this.parts.dispose();
  }

  private refresh(): void {
    for (const { document } of vscode.window.visibleTextEditors) {
      if (document.uri.scheme === SCHEME) this.changed.fire(document.uri);
    }
  }
}
