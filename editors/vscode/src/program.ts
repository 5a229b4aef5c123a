// Finds the user's own ziac. The extension carries none, so the editor and the command line always agree.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import which from "which";

export const PATH_SETTING = "ziac.path";
const VERSION_TIMEOUT_MS = 20_000;

export interface Program {
  path: string;
  version: string;
}

/** Rejects with a message for the user. */
export async function findProgram(): Promise<Program> {
  const wanted = configured();
  const found = await which(wanted, { nothrow: true });
  if (found === null) {
    const fault = path.isAbsolute(wanted) ? `There is no program at ${wanted}` : `${wanted} is not on PATH`;
    throw new Error(`${fault}. Install ziac, or set ${PATH_SETTING}.`);
  }
  const { stdout } = await promisify(execFile)(found, ["--version"], { timeout: VERSION_TIMEOUT_MS }).catch(
    (cause: Error) => Promise.reject(new Error(`${found} does not run: ${cause.message}`)),
  );
  const version = /^ziac (\S+)/.exec(stdout)?.[1];
  if (version === undefined) throw new Error(`${found} is not ziac. Check ${PATH_SETTING}.`);
  return { path: path.resolve(found), version };
}

export function openPathSetting(): void {
  void vscode.commands.executeCommand("workbench.action.openSettings", PATH_SETTING);
}

/** A bare name, or an absolute path. */
function configured(): string {
  const setting = vscode.workspace.getConfiguration().get<string>(PATH_SETTING)?.trim() || "ziac";
  if (!/[\\/]/.test(setting)) return setting;
  const root = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
  const expanded = setting.replace(/^~(?=[\\/])/, () => homedir()).replace("${workspaceFolder}", () => root);
  return path.resolve(root, expanded);
}
