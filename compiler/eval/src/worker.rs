//! Drives the commands of a worker's `main.py`.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde::de::DeserializeOwned;

use crate::report::{Report, TypeCheck, TypeFault};

/// The plugin starts its server by this name, so no other interpreter would prove anything.
const PYTHON: &str = "python3";

/// Proof that a Python which can run a worker is installed.
#[derive(Clone, Copy)]
pub struct Python(());

pub struct Worker {
    main: PathBuf,
    /// What live runs may still cost, as `--max-cost` takes it. Nothing stands for the worker's default.
    funds: RefCell<Option<String>>,
    tell: fn(&str),
}

/// A check that could not be made, as opposed to one that failed.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub action: String,
}

impl Python {
    pub fn find() -> Result<Self, Failure> {
        let probe =
            Command::new(PYTHON).args(["-I", "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]).output();
        probe.is_ok_and(|probe| probe.status.success()).then_some(Self(())).ok_or_else(|| Failure {
            message: format!("the checks need Python 3.11 or later, and there is no such `{PYTHON}` on PATH"),
            action: "install Python 3.11 or later, or use `ziac build --no-eval` to only write the files".into(),
        })
    }
}

impl Worker {
    pub fn new(_python: Python, folder: &Path) -> Self {
        Self { main: folder.join("main.py"), funds: RefCell::default(), tell: |_| {} }
    }

    /// All of its live runs share the cap. `tell` hears each one's estimate before anything is spent.
    pub fn capped(self, cap: Option<String>, tell: fn(&str)) -> Self {
        Self { funds: cap.into(), tell, ..self }
    }

    /// Makes the worker's environment, unless it is there already.
    pub fn setup(&self) -> Result<(), Failure> {
        match self.run(&["setup"]) {
            Ok(output) if output.status.success() => Ok(()),
            outcome => Err(self.failure("setup", &outcome)),
        }
    }

    pub fn typecheck(&self) -> Result<Vec<TypeFault>, Failure> {
        self.report::<TypeCheck>(&["typecheck"], |check| check.ok && check.errors.is_empty()).map(|check| check.errors)
    }

    pub fn eval(&self, live: bool) -> Result<Report, Failure> {
        let cap = self.funds.borrow().as_ref().map(|cap| format!("--max-cost={cap}"));
        let arguments: Vec<_> = ["eval", "--live"].into_iter().chain(cap.as_deref()).collect();
        let report = self.report(if live { &arguments } else { &["eval"] }, Report::passed)?;
        if let Some(left) = report.outcome.get("left").as_str() {
            self.funds.replace(Some(left.into()));
        }
        Ok(report)
    }

    /// Becomes the worker's command, so that signals reach it and no process is left behind. Returns only if it cannot.
    pub fn hand_over(&self, arguments: &[OsString], variables: &[(&str, OsString)]) -> Failure {
        let mut command = Command::new(PYTHON);
        command.arg(&self.main).args(arguments).envs(variables.iter().cloned());
        #[cfg(unix)]
        let cause = std::os::unix::process::CommandExt::exec(&mut command).to_string();
        #[cfg(not(unix))]
        let cause = "a worker runs on Linux or macOS";
        Failure {
            message: format!("cannot start the worker: {cause}"),
            action: format!("see what `{PYTHON} {} health` says", self.main.display()),
        }
    }

    /// Believes a report only when the exit status agrees with it.
    fn report<T: DeserializeOwned>(&self, command: &[&str], passed: fn(&T) -> bool) -> Result<T, Failure> {
        let outcome = self.run(&[command, &["--format", "json"]].concat());
        let report = outcome.as_ref().ok().and_then(|output| {
            serde_json::from_slice(&output.stdout).ok().filter(|report| passed(report) == output.status.success())
        });
        report.ok_or_else(|| self.failure(&command.join(" "), &outcome))
    }

    fn run(&self, arguments: &[&str]) -> io::Result<Output> {
        let mut command = Command::new(PYTHON);
        command.arg(&self.main).args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let (errors, tell) = (child.stderr.take(), self.tell);
        let listener = std::thread::spawn(move || {
            let lines = errors.into_iter().flat_map(|errors| BufReader::new(errors).split(b'\n').map_while(Result::ok));
            let texts = lines.map(|line| String::from_utf8_lossy(&line).into_owned() + "\n");
            texts.inspect(|line| _ = line.starts_with("estimate: ").then(|| tell(line))).collect::<String>()
        });
        let output = child.wait_with_output()?;
        Ok(Output { stderr: listener.join().unwrap_or_default().into_bytes(), ..output })
    }

    fn failure(&self, command: &str, outcome: &io::Result<Output>) -> Failure {
        const LAST_LINES: usize = 12;
        let cause = match outcome {
            Ok(output) if output.stderr.trim_ascii().is_empty() => output.status.to_string(),
            Ok(output) => {
                let said = String::from_utf8_lossy(&output.stderr);
                let mut lines: Vec<_> = said.trim().lines().rev().take(LAST_LINES).collect();
                lines.reverse();
                lines.join("\n")
            }
            Err(error) => error.to_string(),
        };
        Failure {
            message: format!("the worker's `{command}` did not finish: {cause}"),
            action: format!("clear that cause, which `{PYTHON} {} {command}` shows in full", self.main.display()),
        }
    }
}
