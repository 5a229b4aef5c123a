// Finds the layer that a file belongs to.

import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

const SPEC_FILE = "agent.spec.md";
const SPEC_FILES = [SPEC_FILE, "company.spec.md"];
export const CONFIG_SUFFIX = ".build.yaml";
export const LANGUAGES = ["ziac-spec", "ziac-build"];

/** The spec in the file's folder, or in the nearest folder above it. */
export function specOf(file: vscode.Uri): vscode.Uri | undefined {
  for (let folder = file.fsPath; folder !== path.dirname(folder); ) {
    folder = path.dirname(folder);
    const spec = SPEC_FILES.map((name) => path.join(folder, name)).find((it) => existsSync(it));
    if (spec) return vscode.Uri.file(spec);
  }
  return undefined;
}

export function folderOf(file: vscode.Uri): vscode.Uri {
  return vscode.Uri.joinPath(file, "..");
}

export function nameOf(spec: vscode.Uri): string {
  return path.basename(folderOf(spec).fsPath);
}

/** The workspace's specs, without the copies in a build's output. */
export async function workspaceSpecs(): Promise<vscode.Uri[]> {
  const specs = await vscode.workspace.findFiles(`**/{${SPEC_FILES.join(",")}}`, "**/{dist,node_modules,.*}/**");
  return specs.sort((one, other) => one.path.localeCompare(other.path));
}

/** The spec that a command is meant for. Asks where the editor does not show it. */
export async function activeSpec(file = vscode.window.activeTextEditor?.document.uri): Promise<vscode.Uri | undefined> {
  const shown = file && specOf(file);
  if (shown) return shown;
  const choices = (await workspaceSpecs()).map((spec) => ({ label: vscode.workspace.asRelativePath(spec), spec }));
  if (choices.length === 0) void vscode.window.showInformationMessage(`Open an ${SPEC_FILE} first.`);
  return (await choose(choices, "Which spec?"))?.spec;
}

/** Asks only where there are several. */
export async function choose<Choice extends vscode.QuickPickItem>(
  choices: Choice[],
  placeHolder: string,
): Promise<Choice | undefined> {
  return choices.length > 1 ? vscode.window.showQuickPick(choices, { placeHolder }) : choices[0];
}
