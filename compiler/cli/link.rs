//! How the release binary is linked on Linux. Loading and relocating would take a third of a small check's time.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// What Rust's standard library asks the linker for.
const ASKED_FOR: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];
const ARCHIVES: [&str; 8] = ["gcc_eh", "gcc", "util", "rt", "pthread", "m", "dl", "c"];

/// Links at a fixed address, and statically where the machine has glibc's archives.
/// `+crt-static` would do that too, but a package cannot ask for it.
pub fn for_a_quick_start() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(static_glibc)");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    if !setting("TARGET").ends_with("-linux-gnu") || setting("PROFILE") != "release" {
        return Ok(());
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let archives: Option<Vec<String>> = ARCHIVES.into_iter().map(archive).collect();
    let Some(archives) = archives.filter(|_| setting("TARGET") == setting("HOST")) else { return Ok(()) };
    // The linker looks in this folder first, and reads each file as a script that names the archives.
    let folder = PathBuf::from(setting("OUT_DIR"));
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
