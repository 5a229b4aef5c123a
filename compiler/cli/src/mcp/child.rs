//! Runs one of ziac's own commands as a process, so that it reports progress and can be stopped at any point.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use ziac_project::Refusal;

use crate::render::PROGRESS_VARIABLE;

/// A host gives up on a call that stays silent, so a long step is told again this often.
const SILENCE: Duration = Duration::from_secs(5);

/// Read at the start, as the system no longer gives this path once an update has replaced the file.
pub static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_exe().unwrap_or_default());

/// One tool call, which may run several commands.
pub struct Call<'a> {
    context: &'a RequestContext<RoleServer>,
    notices: u32,
}

enum Event {
    Said(String),
    Ended(Vec<u8>),
}

impl<'a> Call<'a> {
    pub fn new(context: &'a RequestContext<RoleServer>) -> Self {
        Self { context, notices: 0 }
    }

    /// Gives the command's JSON report. No value of `flags` or `operands` can be read as a flag.
    pub async fn ziac(&mut self, name: &str, flags: &[String], operands: &[&str]) -> Result<Value, Refusal> {
        let failed = |cause: &str| Refusal::failed(format!("`ziac {name}` gave no report: {cause}"), "call it again");
        let (sender, mut events) = unbounded_channel();
        let mut group = start(name, flags, operands, sender).map_err(|cause| failed(&cause.to_string()))?;
        let (mut step, mut said) = (name.to_owned(), String::new());
        loop {
            let next = self.context.ct.run_until_cancelled(tokio::time::timeout(SILENCE, events.recv())).await;
            match next.ok_or_else(|| failed("it was cancelled"))? {
                Ok(Some(Event::Said(line))) => match line.strip_suffix("...") {
                    Some(started) => step = started.into(),
                    None => {
                        said += &(line + "\n");
                        continue;
                    }
                },
                Ok(Some(Event::Ended(report))) => {
                    group.0 = None;
                    return serde_json::from_slice(&report).map_err(|_| failed(said.trim()));
                }
                Ok(None) => return Err(failed(said.trim())),
                Err(_) => {}
            }
            self.tell(&step).await;
        }
    }

    async fn tell(&mut self, step: &str) {
        let Some(token) = self.context.meta.get_progress_token() else { return };
        self.notices += 1;
        let notice = ProgressNotificationParam::new(token, self.notices.into()).with_message(step);
        _ = self.context.peer.notify_progress(notice).await;
    }
}

/// The id of a process group that is still at work. Dropping it ends the group.
struct Group(Option<u32>);

fn start(name: &str, flags: &[String], operands: &[&str], events: UnboundedSender<Event>) -> std::io::Result<Group> {
    let mut command = Command::new(&*PROGRAM);
    command.args([name, "--format=json"]).args(flags).arg("--").args(operands).env(PROGRESS_VARIABLE, "1");
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (group, said) = (Group(Some(child.id())), child.stderr.take());
    std::thread::spawn(move || {
        let done = std::thread::scope(|scope| {
            let lines = said.into_iter().flat_map(|said| BufReader::new(said).lines().map_while(Result::ok));
            scope.spawn(|| lines.for_each(|line| _ = events.send(Event::Said(line))));
            child.wait_with_output()
        });
        _ = events.send(Event::Ended(done.map(|done| done.stdout).unwrap_or_default()));
    });
    Ok(group)
}

impl Drop for Group {
    /// A build that is killed leaves the old output or the new, and resumes.
    fn drop(&mut self) {
        let Some(id) = self.0.map(|id| id.to_string()) else { return };
        let (program, arguments) = if cfg!(unix) {
            ("/bin/sh", &["-c", "kill -s TERM -- \"-$0\""][..])
        } else {
            ("taskkill", &["/T", "/F", "/PID"][..])
        };
        _ = Command::new(program).args(arguments).arg(id).stdin(Stdio::null()).output();
    }
}
