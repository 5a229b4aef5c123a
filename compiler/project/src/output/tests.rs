//! What a build does to an output folder, and what it leaves alone.

use std::os::unix::fs::{MetadataExt, symlink};

use super::*;

fn files(entries: &[(&str, &str)]) -> Files {
    entries.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())).collect()
}

/// A folder with one build in it, and the temporary parent that keeps it alive.
fn built() -> (tempfile::TempDir, PathBuf) {
    let parent = tempfile::tempdir().unwrap();
    let out = parent.path().join("out");
    write(&out, &files(&[("a", "1"), ("sub/b", "1"), ("old/c", "1")])).unwrap();
    (parent, out)
}

fn text(path: PathBuf) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn a_rebuild_touches_only_what_changed_and_keeps_other_files() {
    let (parent, out) = built();
    fs::write(out.join("sub/notes"), "mine").unwrap();
    let inodes = || ["", "a"].map(|path| fs::metadata(out.join(path)).unwrap().ino());
    let before = inodes();

    let changes = write(&out, &files(&[("a", "1"), ("sub/b", "2"), ("d", "2")])).unwrap();

    let list = |path: &str| vec![path.to_owned()];
    assert_eq!(changes, Changes { added: list("d"), modified: list("sub/b"), removed: list("old/c"), unchanged: 1 });
    assert_eq!([text(out.join("sub/b")), text(out.join("sub/notes"))], ["2", "mine"]);
    assert!(!out.join("old").exists());
    assert_eq!(inodes(), before);
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
}

#[test]
fn an_edited_file_stops_the_build_whether_it_would_be_kept_replaced_or_removed() {
    for next in [files(&[("a", "1")]), files(&[("a", "2")]), files(&[])] {
        let (_parent, out) = built();
        fs::write(out.join("a"), "mine").unwrap();
        assert!(matches!(write(&out, &next), Err(OutputError::Edited(paths)) if paths == ["a"]));
        assert_eq!([text(out.join("a")), text(out.join("sub/b"))], ["mine", "1"]);
    }
}

#[test]
fn a_foreign_file_or_link_in_the_way_stops_the_build() {
    let (parent, out) = built();
    fs::write(out.join("notes"), "mine").unwrap();
    symlink(parent.path(), out.join("link")).unwrap();
    let outcome = write(&out, &files(&[("link/x", "2"), ("notes", "2")]));
    assert!(matches!(outcome, Err(OutputError::Foreign(paths)) if paths == ["link", "notes"]));
    assert!(!parent.path().join("x").exists());
}

#[test]
fn a_write_that_fails_midway_leaves_the_old_build() {
    let (parent, out) = built();
    // `x` cannot be both a file and a folder, which only shows after `a` is written.
    assert!(matches!(write(&out, &files(&[("a", "2"), ("x", "2"), ("x/y", "2")])), Err(OutputError::Io(..))));
    assert_eq!([text(out.join("a")), text(out.join("old/c"))], ["1", "1"]);
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
}

#[test]
fn a_folder_that_a_killed_build_left_parked_comes_back() {
    let (parent, out) = built();
    fs::write(out.join("notes"), "mine").unwrap();
    fs::rename(&out, parent.path().join(".out.ziac-parked")).unwrap();
    write(&out, &files(&[("a", "2")])).unwrap();
    assert_eq!(text(out.join("notes")), "mine");
}

#[test]
fn a_manifest_from_a_newer_release_or_leading_out_is_refused() {
    let (_parent, out) = built();
    fs::write(out.join(MANIFEST), r#"{"format": 2}"#).unwrap();
    assert!(matches!(write(&out, &files(&[])), Err(OutputError::NewerFormat(2))));
    fs::write(out.join(MANIFEST), r#"{"format": 1, "files": {"../x": ""}}"#).unwrap();
    assert!(matches!(write(&out, &files(&[])), Err(OutputError::DamagedManifest)));
}

#[test]
fn builds_side_by_side_never_mix() {
    let (_parent, out) = built();
    std::thread::scope(|scope| {
        for version in ["2", "3", "4", "5"] {
            let out = &out;
            scope.spawn(move || write(out, &files(&[("a", version), ("sub/b", version)])).unwrap());
        }
    });
    assert_eq!(text(out.join("a")), text(out.join("sub/b")));
}

#[test]
fn a_credential_is_never_written() {
    let (_parent, out) = built();
    let key = format!("x\nghp_{}", "aB3dE5fG7".repeat(4));
    let error = write(&out, &files(&[("a", "2"), ("b", &key)])).unwrap_err();
    assert!(matches!(error, OutputError::Secret { path, line: 2, .. } if path == "b"));
    assert_eq!((text(out.join("a")), out.join("b").exists()), ("1".into(), false));
}
