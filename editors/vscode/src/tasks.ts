// A build task and an eval task for each build configuration.

import { readdir } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { choose, CONFIG_SUFFIX, folderOf, nameOf, workspaceSpecs } from "./layers";
import { findProgram, type Program } from "./program";

const GROUPS = { build: vscode.TaskGroup.Build, eval: vscode.TaskGroup.Test };
type Command = keyof typeof GROUPS;

interface Definition extends vscode.TaskDefinition {
  command: Command;
  project?: string;
  config?: string;
  args?: string[];
}

export class Tasks implements vscode.TaskProvider {
  async provideTasks(): Promise<vscode.Task[]> {
    const [program, specs] = await Promise.all([findProgram().catch(() => undefined), workspaceSpecs()]);
    // The server's start has said why.
    if (!program) return [];
    const ofSpec = (spec: vscode.Uri) => [tasksOf(program, "build", spec), tasksOf(program, "eval", spec)];
    return (await Promise.all(specs.flatMap(ofSpec))).flat();
  }

  /** For a task in tasks.json that `provideTasks` did not list. */
  async resolveTask({ definition, scope, name }: vscode.Task): Promise<vscode.Task> {
    return task(await findProgram(), definition as Definition, scope ?? vscode.TaskScope.Workspace, name);
  }

  async run(command: Command, spec: vscode.Uri): Promise<void> {
    const tasks = await tasksOf(await findProgram(), command, spec);
    if (tasks.length === 0) {
      void vscode.window.showWarningMessage(`${nameOf(spec)} has no NAME${CONFIG_SUFFIX} to say where the worker runs.`);
    }
    const choices = tasks.map((task) => ({ label: String(task.definition["config"]), task }));
    const chosen = await choose(choices, "Which build configuration?");
    if (chosen) await vscode.tasks.executeTask(chosen.task);
  }
}

async function tasksOf(program: Program, command: Command, spec: vscode.Uri): Promise<vscode.Task[]> {
  const folder = folderOf(spec).fsPath;
  const root = vscode.workspace.getWorkspaceFolder(spec);
  const project = root ? path.relative(root.uri.fsPath, folder).replaceAll(path.sep, "/") || "." : folder;
  const files = (await readdir(folder)).filter((file) => file.endsWith(CONFIG_SUFFIX) && !file.startsWith("."));
  return files.sort().map((file) => {
    const config = path.basename(file, CONFIG_SUFFIX);
    const name = project === "." ? `${command} ${config}` : `${command} ${config} (${project})`;
    return task(program, { type: "ziac", command, project, config }, root ?? vscode.TaskScope.Workspace, name);
  });
}

function task(program: Program, definition: Definition, scope: NonNullable<vscode.Task["scope"]>, name: string): vscode.Task {
  const { command, project = ".", config, args = [] } = definition;
  const configuration = config === undefined ? [] : [`--config=${config}`];
  // No shell, so names need no quoting.
  const execution = new vscode.ProcessExecution(program.path, [command, ...configuration, ...args, "--", project]);
  // No problem matcher: its copies of the server's diagnostics would go stale.
  const made = new vscode.Task(definition, scope, name, "ziac", execution, []);
  made.group = GROUPS[command];
  made.presentationOptions = { clear: true };
  return made;
}
