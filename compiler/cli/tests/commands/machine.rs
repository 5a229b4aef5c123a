//! A machine that is in the way: no space, no permission, a loop of links, a closed pipe, a kill.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Output, Stdio};

use crate::{Examples, files, text};

const ZIAC: &str = env!("CARGO_BIN_EXE_ziac");
const SPEC: &str = "w/agent.spec.md";
const BUILD: &str = "build w --no-eval --out w/out";
/// Each has something to write in the worker that [`worker`] leaves.
const WRITERS: [&str; 7] = [
    "fmt w",
    "lock w",
    "approve w --yes",
    "new w/more --owner o",
    "catalog w --out w/site",
    "decide w/idea --answer problem=Answer",
    "promote w --to codex --draft",
];

/// One that was built, and then edited.
fn worker() -> Examples {
    let examples = Examples::new();
    examples.ok(&["new", "w", "--shape", "maker_checker", "--owner", "me@example.org"]);
    examples.ok(&["approve", "w", "--yes"]);
    examples.ok(&words(BUILD));
    examples.edit(SPEC, "max_tool_calls: 5", "max_tool_calls:    4");
    examples
}

fn words(command: &str) -> Vec<&str> {
    command.split(' ').collect()
}

fn contents(examples: &Examples, folder: &str) -> BTreeMap<PathBuf, String> {
    files(examples.0.path(), folder.as_ref()).into_iter().map(|name| (name.clone(), examples.read(name))).collect()
}

#[track_caller]
fn assert_refused(command: &str, output: &Output) {
    assert_eq!(output.status.code(), Some(1), "{command}: {output:?}");
    let said = text(&output.stderr);
    assert!(said.contains("cannot write") && !said.contains("delete"), "{command}: {output:?}");
}

#[test]
fn a_write_that_finds_no_room_is_told_and_loses_nothing() {
    let examples = worker();
    let without_room = |command: &str| {
        let before = contents(&examples, "w");
        let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {command}");
        assert_refused(command, &examples.command("sh").args(["-c", &script, ZIAC]).output().unwrap());
        assert_eq!(contents(&examples, "w"), before, "{command}");
    };
    WRITERS.into_iter().for_each(without_room);
    examples.ok(&["approve", "w", "--yes"]);
    without_room(BUILD);
    without_room("install opencode");
    examples.edit(SPEC, "\nmode: 2", "\nmode: '2'");
    without_room("check w --fix");
}

#[test]
fn a_read_only_folder_is_told_and_can_still_be_checked() {
    const NOBODY: u32 = 65534;
    let examples = worker();
    let own = examples.path("ziac");
    fs::copy(ZIAC, &own).unwrap();
    let set_mode = |mode| fs::set_permissions(examples.path("w"), fs::Permissions::from_mode(mode)).unwrap();
    fs::set_permissions(examples.0.path(), fs::Permissions::from_mode(0o755)).unwrap();
    set_mode(0o555);
    // Permissions do not hold for root.
    let user = Some(own.metadata().unwrap().uid()).filter(|user| *user != 0).unwrap_or(NOBODY);
    // Another test's child may hold the new copy open for an instant.
    let run = |command: &str| loop {
        match examples.command(own.to_str().unwrap()).args(words(command)).uid(user).output() {
            Err(busy) if busy.kind() == std::io::ErrorKind::ExecutableFileBusy => {}
            outcome => break outcome.unwrap(),
        }
    };
    let (checked, refused) = (run("check w"), WRITERS.map(run));
    set_mode(0o755);
    assert!(checked.status.success(), "{checked:?}");
    WRITERS.iter().zip(&refused).for_each(|(command, output)| assert_refused(command, output));
}

#[test]
fn a_loop_of_links_is_an_error_wherever_it_stands() {
    for name in [
        "fixtures/first.json",
        "schemas",
        "src/worker.py",
        "src/more.py",
        "af.lock",
        "local.build.yaml",
        "agent.spec.md",
    ] {
        let examples = worker();
        let path = examples.path("w").join(name);
        _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        symlink(&path, &path).unwrap();
        let status = examples.run(&["approve", "w", "--yes"]).status.code();
        assert!(matches!(status, Some(1 | 2)), "{name}: {status:?}");
    }
}

#[test]
fn a_reader_that_left_is_no_failure_and_a_full_output_is_one() {
    let examples = worker();
    for command in ["check w", "resolve w", "graph w", "targets w", "explain E-CAP", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = examples.command(ZIAC).args(words(command)).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{command}: {output:?}");
    }
    for command in WRITERS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut ziac = examples.command(ZIAC);
        ziac.args(words(command)).stderr(writer.try_clone().unwrap()).stdout(writer);
        assert!(ziac.status().unwrap().success(), "{command}");
    }
    #[cfg(target_os = "linux")]
    assert_refused("resolve", &{
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        examples.command(ZIAC).args(["resolve", "w"]).stdout(full).output().unwrap()
    });
}

#[test]
fn a_build_that_is_killed_as_it_writes_leaves_the_old_output_or_the_new() {
    let examples = worker();
    let old = contents(&examples, "w/out");
    examples.ok(&["approve", "w", "--yes"]);
    let mut build = examples.command(ZIAC).args(words(BUILD)).stdout(Stdio::null()).spawn().unwrap();
    while !examples.path("w/.out.ziac-mirror").exists() && build.try_wait().unwrap().is_none() {}
    build.kill().and_then(|()| build.wait()).unwrap();
    let left = contents(&examples, "w/out");
    examples.ok(&words(BUILD));
    let new = contents(&examples, "w/out");
    assert!(new != old && (left == old || left == new));
    assert!(!examples.path("w/.out.ziac-mirror").exists());
}

#[test]
fn a_new_folder_appears_whole_and_an_interrupted_command_can_be_run_again() {
    let examples = worker();
    examples.ok(&["approve", "w", "--yes"]);
    fs::create_dir(examples.path("empty")).unwrap();
    for (folder, command) in [
        ("fresh", "new fresh --owner o"),
        ("package", "new package --kind vertical --owner o"),
        ("empty", "new empty --owner o"),
        ("idea", "decide idea --defaults --answer owner=o --answer problem=Answer"),
        ("site", "catalog w --out site"),
        ("client", "handover w --out client"),
    ] {
        let existed = examples.path(folder).exists();
        // The first file to pass 512 bytes ends the process with a signal.
        let script = format!("ulimit -c 0; ulimit -f 1; exec \"$0\" {command}");
        let cut_short = examples.command("sh").args(["-c", &script, ZIAC]).output().unwrap();
        assert!(!cut_short.status.success(), "{command}: {cut_short:?}");
        assert_eq!(examples.path(folder).exists(), existed, "{command}");
        let again = examples.run(&words(command));
        assert!(again.stderr.is_empty() && examples.path(folder).exists(), "{command}: {again:?}");
        assert!(!examples.path(format!(".{folder}.ziac-mirror")).exists(), "{command}");
    }
    examples.ok(&["check", "fresh", "package", "empty"]);
    assert!(examples.fails(&words("new fresh --owner o"), 2).contains("exists already"));
}
