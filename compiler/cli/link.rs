//! How the release binary is linked on Linux. Loading it would take half of a small check's time.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// What Rust's standard library asks the linker for.
const ASKED_FOR: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];
const ARCHIVES: [&str; 8] = ["gcc_eh", "gcc", "util", "rt", "pthread", "m", "dl", "c"];
/// From `make check-functions`. A name that is stale or missing costs only speed.
const CHECK_FUNCTIONS: &str = include_str!("check-functions.txt");

pub fn for_a_quick_start() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(static_glibc)");
    if !setting("TARGET").ends_with("-linux-gnu") || setting("PROFILE") != "release" {
        return Ok(());
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let folder = PathBuf::from(setting("OUT_DIR"));
    statically(&folder)?;
    with_check_together(&folder)
}

/// Where the machine has glibc's archives. `+crt-static` would do that too, but a package cannot ask for it.
fn statically(folder: &Path) -> io::Result<()> {
    // The archives are those of `cc`, and another toolchain brings another glibc.
    let names_a_linker = !setting("RUSTC_LINKER").is_empty() || setting("CARGO_ENCODED_RUSTFLAGS").contains("linker=");
    if names_a_linker || setting("TARGET") != setting("HOST") {
        return Ok(());
    }
    let Some(archives) = ARCHIVES.into_iter().map(archive).collect::<Option<Vec<_>>>() else { return Ok(()) };
    // The linker looks in this folder first, and reads each file as a script that names the archives.
    for name in ASKED_FOR {
        fs::write(folder.join(format!("lib{name}.a")), format!("GROUP({})", archives.join(" ")))?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    println!("cargo::rustc-link-arg-bins=-static");
    println!("cargo::rustc-cfg=static_glibc");
    Ok(())
}

/// Its path, in quotes.
fn archive(name: &str) -> Option<String> {
    let asked = Command::new("cc").arg(format!("-print-file-name=lib{name}.a")).output().ok()?;
    let path = String::from_utf8(asked.stdout).ok()?;
    Path::new(path.trim()).is_absolute().then(|| format!("\"{}\"", path.trim()))
}

/// Puts the code of `check` side by side, so that a start maps few of the binary's pages.
fn with_check_together(folder: &Path) -> io::Result<()> {
    let section = |name| format!("*(.text.{name}* .text.hot.{name}* .text.unlikely.{name}*)\n");
    // A name ends in a hash, which another compiler or release alters. Without it, a name also takes in
    // every other use of a generic function, which is six times the code. So those come second.
    let mut seen = HashSet::new();
    let unhashed = CHECK_FUNCTIONS.lines().filter_map(|name| name.get(..name.rfind("17h")? + "17h".len()));
    let sections: String = CHECK_FUNCTIONS.lines().chain(unhashed.filter(|it| seen.insert(*it))).map(section).collect();
    let script = folder.join("check.ld");
    fs::write(&script, format!("SECTIONS {{ .text.check : {{\n{sections}}} }} INSERT BEFORE .text;\n"))?;
    let argument = format!("-T{}", script.display());
    // mold and gold cannot read such a script.
    if links_with(&argument, folder)? {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// Whether the linker of this build takes the argument.
fn links_with(argument: &str, folder: &Path) -> io::Result<bool> {
    let source = folder.join("probe.rs");
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(setting("RUSTC"));
    rustc.arg(source).arg("--out-dir").arg(folder).args(["--target", &setting("TARGET")]);
    rustc.args(setting("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Ok(rustc.arg(format!("-Clink-arg={argument}")).output()?.status.success())
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
