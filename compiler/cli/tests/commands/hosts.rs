//! `ziac install` and `ziac hook`, as far as they need no host.

use std::fs::File;

use serde_json::json;

use crate::Examples;

#[test]
fn removing_zia_from_opencode_takes_only_the_fields_that_it_made() {
    const SETTINGS: &str = ".home/.config/opencode/opencode.json";
    let examples = Examples::new();
    for own in
        [json!({"theme": "dark"}), json!({"plugin": [], "mcp": {}, "skills": {}}), json!({"skills": {"paths": []}})]
    {
        examples.write(SETTINGS, own.to_string());
        for flags in [&[][..], &[], &["--remove"]] {
            examples.ok(&[&["install", "opencode"], flags].concat());
        }
        assert_eq!(serde_json::from_str::<serde_json::Value>(&examples.read(SETTINGS)).unwrap(), own);
    }
}

#[test]
fn the_hook_knows_the_records_folder_without_a_slash() {
    let examples = Examples::new();
    for (command, status) in [
        ("rm -r .zia", 2),
        ("cd a/.zia && touch approvals/mine.json", 2),
        ("rm -r .ZIA/approvals", 2),
        ("git add .zia && git commit", 0),
        ("rm dist/.ziac-files.json", 0),
    ] {
        let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}});
        let call = File::open(examples.write("call.json", call.to_string()).path("call.json")).unwrap();
        let done = examples.command(env!("CARGO_BIN_EXE_ziac")).arg("hook").stdin(call).output().unwrap();
        assert_eq!(done.status.code(), Some(status), "{command}");
    }
}
