// Wires the parts to VS Code. All knowledge of specs is the server's.

import * as vscode from "vscode";
import { Graphs } from "./graph";
import { Locks } from "./locks";
import { activeSpec } from "./layers";
import { ResolvedSpecs } from "./resolved";
import { Server } from "./server";
import { Tasks } from "./tasks";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const started = (server = new Server());
  const graphs = new Graphs(started, context.extensionUri);
  const resolved = new ResolvedSpecs(started);
  const tasks = new Tasks();

  const onLayer = (command: string, run: (spec: vscode.Uri) => Promise<void> | void) =>
    vscode.commands.registerCommand(command, async (clicked?: unknown) => {
      const spec = await activeSpec(clicked instanceof vscode.Uri ? clicked : graphs.activeSpec);
      if (spec) await run(spec);
    });

  context.subscriptions.push(
    started,
    graphs,
    resolved,
    new Locks(started),
    vscode.tasks.registerTaskProvider("ziac", tasks),
    onLayer("ziac.showGraph", (spec) => graphs.show(spec)),
    onLayer("ziac.showResolved", (spec) => resolved.show(spec)),
    onLayer("ziac.build", (spec) => tasks.run("build", spec)),
    onLayer("ziac.eval", (spec) => tasks.run("eval", spec)),
    vscode.commands.registerCommand("ziac.restart", () => started.restart()),
  );
  void started.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
