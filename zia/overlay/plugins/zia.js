// OpenCode's form of hooks/hooks.json: it puts each call that could approve before `ziac hook`.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const JUDGED = ["bash", "write", "edit", "apply_patch"];
const settings = JSON.parse(readFileSync(new URL("../opencode.json", import.meta.url), "utf8"));
const [ziac] = settings.mcp.zia.command;

export const Zia = async ({ directory }) => ({
  "tool.execute.before": async ({ tool }, { args }) => {
    if (!JUDGED.includes(tool)) return;
    const event = { hook_event_name: "PreToolUse", tool_name: tool, tool_input: args, cwd: directory };
    const done = spawnSync(ziac, ["hook"], { input: JSON.stringify(event), encoding: "utf8" });
    if (done.status !== 0) throw new Error(done.stderr || `Denied: ${ziac} cannot judge this call.`);
  },
});
