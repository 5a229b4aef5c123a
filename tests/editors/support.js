import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const ROOT = resolve(import.meta.dirname, "../..");
export const EDITORS = join(ROOT, ".tools/editors");
export const ZIAC = process.env.ZIAC ?? join(ROOT, "target/debug/ziac");
export const PROJECT = "ref-core/agent.spec.md";
export const COMPANY = "company/company.spec.md";
export const CUSTOMER = "example-academy/agent.spec.md";
export const VERTICAL = "education-support/agent.spec.md";
export const SCHEMA = "education-support/schemas/support.json";
/** Enough for an eval to reach a package index, and no model's key. */
const INHERITED = /^((HTTPS?|NO)_PROXY|(PIP|UV|SSL|REQUESTS|PYRIGHT)_.*)$/i;

/** A copy of the examples, in a folder whose name needs escaping, and an editor's empty home. */
export class Sandbox {
  home = realpathSync(mkdtempSync(join(tmpdir(), "ziac-")));
  folder = join(this.home, "my اسکول");
  program = join(this.home, "bin/ziac");
  env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    ZIAC_CACHE_DIR: join(ROOT, ".tools/cache"),
    PATH: `${join(this.home, "bin")}:${process.env.PATH}`,
    LANG: "C.UTF-8",
    HOME: this.home,
    SHELL: "/bin/sh",
  };

  constructor() {
    cpSync(join(ROOT, "examples"), this.folder, { recursive: true, filter: (path) => !path.endsWith("/dist") });
    mkdirSync(join(this.home, "bin"));
    symlinkSync(ZIAC, this.program);
    // VS Code takes its PATH from a login shell.
    writeFileSync(join(this.home, ".profile"), `export PATH='${this.env.PATH}'\n`);
  }

  path(file) {
    return join(this.folder, file);
  }

  read(file) {
    return readFileSync(this.path(file), "utf8");
  }

  write(file, text) {
    mkdirSync(resolve(this.path(file), ".."), { recursive: true });
    writeFileSync(this.path(file), text);
  }

  /** Replaces text on the disk, and gives a function that puts it back. */
  change(file, from, to) {
    const before = this.read(file);
    this.place(file, from);
    this.write(file, before.replace(from, to));
    return () => this.write(file, before);
  }

  /** Where the text starts, counting from 1. */
  place(file, text) {
    const [before, ...after] = this.read(file).split(text);
    if (after.length === 0) throw new Error(`${file} has no ${text}`);
    const lines = before.split("\n");
    return { line: lines.length, column: lines.at(-1).length + 1 };
  }

  remove() {
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Repeats the assertions until they hold. */
export async function eventually(check, seconds = 30) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await check();
    } catch (failure) {
      if (Date.now() > deadline) throw failure;
      await sleep(50);
    }
  }
}
