// A live picture of each layer's graph. A panel stays with its layer, since a jump may lead into a parent.

import * as vscode from "vscode";
import { nameOf } from "./layers";
import type { Drawing, PageMessage } from "./messages";
import type { Server } from "./server";

const VIEW_TYPE = "ziac.graph";

export class Graphs implements vscode.WebviewPanelSerializer<string | undefined>, vscode.Disposable {
  private readonly open = new Map<string, Graph>();
  private readonly assets: vscode.Uri;
  private readonly parts: vscode.Disposable;

  constructor(
    private readonly server: Server,
    extension: vscode.Uri,
  ) {
    this.assets = vscode.Uri.joinPath(extension, "dist");
    this.parts = vscode.Disposable.from(
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, this),
      server.onDidChange(() => this.open.forEach((graph) => void graph.draw())),
    );
  }

  get activeSpec(): vscode.Uri | undefined {
    return [...this.open.values()].find((graph) => graph.panel.active)?.spec;
  }

  show(spec: vscode.Uri): void {
    const graph = this.open.get(spec.toString());
    if (graph) return graph.panel.reveal(undefined, true);
    const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const options = { retainContextWhenHidden: true };
    this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, `Graph: ${nameOf(spec)}`, beside, options), spec);
  }

  async deserializeWebviewPanel(panel: vscode.WebviewPanel, spec: string | undefined): Promise<void> {
    if (spec === undefined || this.open.has(spec)) panel.dispose();
    else this.adopt(panel, vscode.Uri.parse(spec));
  }

  dispose(): void {
    this.parts.dispose();
  }

  private adopt(panel: vscode.WebviewPanel, spec: vscode.Uri): void {
    this.open.set(spec.toString(), new Graph(this.server, panel, spec));
    panel.onDidDispose(() => this.open.delete(spec.toString()));
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.assets] };
    panel.webview.html = page(panel.webview, this.assets);
  }
}

class Graph {
  private requests = 0;
  private isClosed = false;

  constructor(
    private readonly server: Server,
    readonly panel: vscode.WebviewPanel,
    readonly spec: vscode.Uri,
  ) {
    panel.onDidDispose(() => (this.isClosed = true));
    panel.onDidChangeViewState(() => this.draw());
    panel.webview.onDidReceiveMessage((message: PageMessage) =>
      message.kind === "jump" ? this.jump(message.node) : this.draw(),
    );
  }

  async draw(): Promise<void> {
    if (!this.panel.visible) return;
    const request = ++this.requests;
    const answer = await this.server.view("ziac/graph", this.spec);
    if (this.isClosed || request !== this.requests) return;
    const shown = typeof answer === "string" ? { notice: answer } : { svg: answer.svg, nodes: Object.keys(answer.nodes) };
    await this.panel.webview.postMessage({ spec: this.spec.toString(), ...shown } satisfies Drawing);
  }

  private async jump(node: string): Promise<void> {
    // Asked afresh, as lines may have moved since the picture was drawn.
    const answer = await this.server.view("ziac/graph", this.spec);
    const place = typeof answer === "string" ? undefined : answer.nodes[node];
    if (!place) return;
    const { start, end } = place.range;
    const uri = vscode.Uri.parse(place.uri);
    const selection = new vscode.Range(start.line, start.character, end.line, end.character);
    await vscode.window.showTextDocument(uri, { selection, viewColumn: this.columnFor(uri) });
  }

  /** Where the file already shows, or else anywhere that does not cover the picture. */
  private columnFor(file: vscode.Uri): vscode.ViewColumn {
    const editors = vscode.window.visibleTextEditors.filter(({ document }) => document.uri.scheme === "file");
    const editor = editors.find(({ document }) => document.uri.toString() === file.toString()) ?? editors[0];
    const isFirst = this.panel.viewColumn === vscode.ViewColumn.One;
    return editor?.viewColumn ?? (isFirst ? vscode.ViewColumn.Two : vscode.ViewColumn.One);
  }
}

function page(webview: vscode.Webview, assets: vscode.Uri): string {
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = `default-src 'none'; base-uri 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy}">
  <link rel="stylesheet" href="${asset("graph.css")}">
  <title>Graph</title>
</head>
<body>
  <header><p id="notice" role="status"></p><label><input id="fit" type="checkbox" checked> Fit to width</label></header>
  <main id="picture"></main>
  <script src="${asset("graph.js")}"></script>
</body>
</html>`;
}
