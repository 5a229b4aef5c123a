// Types into a headless Neovim that has only editors/neovim/ziac.lua.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import { COMPANY, CUSTOMER, EDITORS, eventually, PROJECT, ROOT, Sandbox, SCHEMA, VERTICAL } from "./support.js";

const NVIM = join(EDITORS, "bin/nvim");
const CODES = "vim.tbl_map(function(it) return it.code end, vim.diagnostic.get())";

describe("Neovim", () => {
  const sandbox = new Sandbox();
  const socket = join(sandbox.home, "nvim");
  const options = { env: sandbox.env, cwd: sandbox.folder, encoding: "utf8", timeout: 20_000, stdio: "pipe" };
  let nvim;

  const remote = (...args) => execFileSync(NVIM, ["--clean", "--headless", "--server", socket, ...args], options);
  const type = (keys) => remote("--remote-send", keys);
  const lua = (code) => JSON.parse(remote("--remote-expr", `luaeval('vim.json.encode(${code.replaceAll("'", "''")})')`));
  const becomes = (code, value) => eventually(() => assert.deepEqual(lua(code), value));
  const open = async (file) => {
    type(`<Esc>:edit ${file}<CR>gg`);
    await becomes("{ vim.fn.expand('%:.'), #vim.lsp.get_clients({ bufnr = 0 }) }", [file, 1]);
  };

  before(async () => {
    cpSync(join(ROOT, "editors/neovim/ziac.lua"), join(sandbox.home, ".config/nvim/plugin/ziac.lua"));
    nvim = spawn(NVIM, ["--headless", "-n", "--listen", socket], { ...options, timeout: 0, stdio: "ignore" });
    await becomes("1", 1);
  });

  afterEach(async () => {
    type("<Esc>:silent bufdo edit!<CR>");
    await becomes(CODES, []);
  });

  after(async () => {
    nvim.kill();
    await once(nvim, "exit");
    sandbox.remove();
  });

  test("an error appears while typing, and clears", async () => {
    await open(PROJECT);
    type("/max_tool_calls<CR>A0");
    await becomes(CODES, ["E-LOOSEN"]);
    type("<BS>");
    await becomes(CODES, []);
  });

  test("a parent's unsaved text reaches its child", async () => {
    await open(PROJECT);
    await open(CUSTOMER);
    type("/max_tool_calls<CR>$x");
    await becomes("vim.tbl_map(function(it) return vim.fn.fnamemodify(vim.fn.bufname(it.bufnr), ':.') end, vim.diagnostic.get())", [PROJECT]);
  });

  test("an unsaved schema counts", async () => {
    await open(SCHEMA);
    type('/"Verdict": {<CR>aX');
    await eventually(() => assert.ok(lua(CODES).includes("E-SCHEMA")));
  });

  test("an error is underlined in place after emoji and Urdu, in a CRLF file", async () => {
    sandbox.write("windows/agent.spec.md", "---\naf_spec: 1\nkind: project\nname: a\nowner: b\nextends: horizontal@1.0.0\n---\n".replaceAll("\n", "\r\n"));
    await open("windows/agent.spec.md");
    await becomes("vim.bo.fileformat", "dos");
    type("/^owner<CR>Oidentity: {limits: [🎓 اردو], rolle: x}<Esc>");
    const underlined = "vim.api.nvim_buf_get_text(0, it.lnum, it.col, it.end_lnum, it.end_col, {})[1]";
    await becomes(`vim.tbl_map(function(it) return ${underlined} end, vim.diagnostic.get(0, { severity = 1 }))`, ["rolle"]);
    type(":bwipeout!<CR>");
    rmSync(sandbox.path("windows"), { recursive: true });
  });

  test("completion finishes a value", async () => {
    await open(PROJECT);
    type("/forbid<CR>Cqu<C-x><C-o>");
    await becomes("vim.api.nvim_get_current_line()", "    overlap: queue_one");
  });

  test("K puts a cron in words", async () => {
    await open(PROJECT);
    type("/cron: .0/e<CR>K");
    const floating = "vim.fn.getbufline(vim.fn.winbufnr(vim.b.lsp_floating_preview or 0), 1, '$')";
    await eventually(() => assert.match(lua(floating).join(" "), /every hour/i));
  });

  test("CTRL-] leads into the parent layer", async () => {
    await open(PROJECT);
    type("/pending_cases<CR><C-]>");
    await becomes("{ vim.fn.expand('%:.'), vim.fn.line('.') }", [VERTICAL, sandbox.place(VERTICAL, "id: pending_cases").line]);
  });

  test("grn renames across layers and configurations", async () => {
    await open(PROJECT);
    type("/pending_cases<CR>grn");
    await becomes("vim.fn.getcmdtype()", "@");
    type("<C-u>waiting<CR>");
    const lineOf = (file, text) => `vim.fn.getbufoneline('${sandbox.path(file)}', ${sandbox.place(file, text).line})`;
    await becomes(lineOf(VERTICAL, "id: pending_cases"), "  - id: waiting");
    await becomes(lineOf("ref-core/ci.build.yaml", "pending_cases"), "    waiting: src/support.py:pending_cases");
  });

  test("a company's charter is checked while typing", async () => {
    await open(COMPANY);
    type("/^allowance<CR>Callowance: 1<Esc>");
    await becomes(CODES, ["E-LOOSEN"]);
  });

  test("Markdown outside a layer is left alone", async () => {
    await open(PROJECT);
    type(":edit README.md<CR>");
    await becomes("vim.bo.filetype .. vim.fn.expand('%:t')", "markdownREADME.md");
    assert.equal(lua("#vim.lsp.get_clients({ bufnr = 0 })"), 0);
  });
});
