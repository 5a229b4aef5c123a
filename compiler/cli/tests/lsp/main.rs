//! The real `ziac lsp`, over its standard input and output, on a copy of `lsp/tests/fixture`.
#![expect(clippy::unwrap_used, clippy::panic, clippy::string_slice, reason = "a test fails by panicking")]

mod disk;
mod fuzz;
#[expect(dead_code, reason = "whole texts are mutated only for the commands")]
#[path = "../fuzzing/mod.rs"]
mod fuzzing;
mod protocol;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const PRACTICE: &str = "practice/agent.spec.md";
const DESK: &str = "desk/agent.spec.md";
const CONFIG: &str = "desk/local.build.yaml";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Tree(TempDir);

struct Editor {
    tree: Tree,
    server: Child,
    messages: Receiver<Value>,
    /// The last that were pushed, by URI.
    diagnostics: BTreeMap<String, Value>,
    /// The methods that the server has called.
    heard: Vec<String>,
    offered: Value,
    sent: i64,
}

impl Tree {
    fn new() -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../lsp/tests/fixture"), &tree.path(""));
        tree
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.path(name).display())
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn replace(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from));
        fs::write(self.path(name), self.read(name).replacen(from, to, 1)).unwrap();
    }

    fn ziac(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ziac"));
        command.args(arguments).current_dir(self.path("")).env("ZIAC_CACHE_DIR", self.0.path().join("cache"));
        command.env("TMPDIR", self.0.path());
        command
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

impl Editor {
    fn new() -> Self {
        Self::start(Tree::new(), "", json!({}))
    }

    fn start(tree: Tree, root: &str, capabilities: Value) -> Self {
        let mut server = tree.ziac(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            while let Some(Ok(header)) = output.by_ref().lines().next() {
                let mut body = vec![0; 2 + header.split_once(": ").unwrap().1.parse::<usize>().unwrap()];
                // A test's end can kill the server within a message.
                let Ok(()) = output.read_exact(&mut body) else { break };
                _ = sender.send(serde_json::from_slice(&body).unwrap());
            }
        });
        let params = json!({"rootUri": tree.uri(root), "capabilities": capabilities, "initializationOptions": {"notifyChanges": true}});
        let mut editor = Self {
            tree,
            server,
            messages,
            diagnostics: BTreeMap::new(),
            heard: Vec::new(),
            offered: Value::Null,
            sent: 0,
        };
        editor.offered = editor.ask("initialize", params)["capabilities"].take();
        editor.tell("initialized", json!({}));
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    fn receive(&mut self) -> Value {
        let message =
            self.messages.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("left with {:#?}", self.diagnostics));
        self.heard.extend(message["method"].as_str().map(Into::into));
        if message["method"] == "textDocument/publishDiagnostics" {
            self.diagnostics.insert(message["params"]["uri"].as_str().unwrap().into(), message["params"].clone());
        } else if message.get("method").is_some() && message.get("id").is_some() {
            self.send(json!({"id": message["id"], "result": null}));
        }
        message
    }

    /// The result, or else the error.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        let mut request = json!({"id": self.sent, "method": method, "params": params});
        request.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        self.send(request);
        loop {
            let message = self.receive();
            if message["id"] == self.sent && message.get("method").is_none() {
                return message.get("result").unwrap_or(&message["error"]).clone();
            }
        }
    }

    fn ask_about(&mut self, method: &str, name: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.tree.uri(name)});
        self.ask(&format!("textDocument/{method}"), params)
    }

    fn open(&mut self, name: &str, text: &str) {
        let document = json!({"uri": self.tree.uri(name), "languageId": "ziac", "version": 0, "text": text});
        self.tell("textDocument/didOpen", json!({"textDocument": document}));
    }

    fn open_with(&mut self, name: &str, from: &str, to: &str) {
        self.open(name, &self.tree.read(name).replacen(from, to, 1));
    }

    fn change(&mut self, name: &str, version: i64, changes: Value) {
        let document = json!({"uri": self.tree.uri(name), "version": version});
        self.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
    }

    fn close(&mut self, name: &str) {
        self.tell("textDocument/didClose", json!({"textDocument": {"uri": self.tree.uri(name)}}));
    }

    fn until(&mut self, is_done: impl Fn(&Self) -> bool) {
        while !is_done(self) {
            self.receive();
        }
    }

    fn pushed(&self, name: &str) -> &Value {
        self.diagnostics.get(&self.tree.uri(name)).unwrap_or(&Value::Null)
    }

    /// Waits until these are all that the editor shows, as pairs of a file and a code.
    fn shows(&mut self, expected: &[(&str, &str)]) {
        let expected: Vec<_> = expected.iter().map(|(name, code)| (self.tree.uri(name), json!(code))).collect();
        self.until(|editor| {
            let lists = editor.diagnostics.iter().map(|(uri, it)| (uri, it["diagnostics"].as_array().unwrap()));
            lists.flat_map(|(uri, list)| list.iter().map(|it| (uri.clone(), it["code"].clone()))).eq(expected.clone())
        });
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn range(line: usize, start: usize, end: usize) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

/// The position at which some ASCII text starts.
fn position(text: &str, part: &str) -> Value {
    let before = &text[..text.find(part).unwrap()];
    json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().len()})
}
