//! Drives the commands of a worker's `main.py`.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde::de::DeserializeOwned;
use ziac_project::{Refusal, last_words};

use crate::report::{Report, TypeCheck, TypeFault};

/// The plugin starts its server by this name, so no other interpreter would prove anything.
const PYTHON: &str = "python3";

/// Proof that a Python which can run a worker is installed.
#[derive(Clone, Copy)]
pub struct Python(());

pub struct Worker {
    main: PathBuf,
}

/// What a worker's live runs may still cost, as `--max-cost` takes it. Nothing stands for the worker's default.
#[derive(Default)]
pub struct Funds(RefCell<Option<String>>);

impl Funds {
    pub fn new(cap: Option<String>) -> Self {
        Self(cap.into())
    }
}

impl Python {
    pub fn find() -> Result<Self, Refusal> {
        let probe =
            Command::new(PYTHON).args(["-I", "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]).output();
        probe.is_ok_and(|probe| probe.status.success()).then_some(Self(())).ok_or_else(|| {
            Refusal::failed(
                format!("the checks need Python 3.11 or later, and there is no such `{PYTHON}` on PATH"),
                "install Python 3.11 or later, or use `ziac build --no-eval` to only write the files",
            )
        })
    }
}

impl Worker {
    pub fn new(_python: Python, folder: &Path) -> Self {
        Self { main: folder.join("main.py") }
    }

    /// Makes the worker's environment, unless it is there already.
    pub fn setup(&self) -> Result<(), Refusal> {
        match self.run(&["setup"], |_| {}) {
            Ok(output) if output.status.success() => Ok(()),
            outcome => Err(self.failure("setup", &outcome)),
        }
    }

    pub fn typecheck(&self) -> Result<Vec<TypeFault>, Refusal> {
        self.report::<TypeCheck>(&["typecheck"], |check| check.ok && check.errors.is_empty(), |_| {})
            .map(|check| check.errors)
    }

    pub fn rehearse(&self) -> Result<Report, Refusal> {
        self.report(&["eval"], Report::passed, |_| {})
    }

    /// Takes what it spends from `funds`. `tell` hears its estimate before anything is spent.
    pub fn eval_live(&self, funds: &Funds, tell: fn(&str)) -> Result<Report, Refusal> {
        let cap = funds.0.borrow().as_ref().map(|cap| format!("--max-cost={cap}"));
        let arguments: Vec<_> = ["eval", "--live"].into_iter().chain(cap.as_deref()).collect();
        let report = self.report(&arguments, Report::passed, tell)?;
        if let Some(left) = report.outcome.get("left").as_str() {
            funds.0.replace(Some(left.into()));
        }
        Ok(report)
    }

    /// Becomes the worker's command, so that signals reach it and no process is left behind. Returns only if it cannot.
    pub fn hand_over(&self, arguments: &[OsString], variables: &[(&str, OsString)]) -> Refusal {
        let mut command = Command::new(PYTHON);
        command.arg(&self.main).args(arguments).envs(variables.iter().cloned());
        #[cfg(unix)]
        let cause = std::os::unix::process::CommandExt::exec(&mut command).to_string();
        #[cfg(not(unix))]
        let cause = "a worker runs on Linux or macOS";
        let action = format!("see what `{PYTHON} {} health` says", self.main.display());
        Refusal::failed(format!("cannot start the worker: {cause}"), action)
    }

    /// Believes a report only when the exit status agrees with it.
    fn report<T: DeserializeOwned>(
        &self,
        command: &[&str],
        passed: fn(&T) -> bool,
        tell: fn(&str),
    ) -> Result<T, Refusal> {
        let outcome = self.run(&[command, &["--format", "json"]].concat(), tell);
        let report = outcome.as_ref().ok().and_then(|output| {
            serde_json::from_slice(&output.stdout).ok().filter(|report| passed(report) == output.status.success())
        });
        report.ok_or_else(|| self.failure(&command.join(" "), &outcome))
    }

    fn run(&self, arguments: &[&str], tell: fn(&str)) -> io::Result<Output> {
        let mut command = Command::new(PYTHON);
        command.arg(&self.main).args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let errors = child.stderr.take();
        let listener = std::thread::spawn(move || {
            let lines = errors.into_iter().flat_map(|errors| BufReader::new(errors).split(b'\n').map_while(Result::ok));
            let texts = lines.map(|line| String::from_utf8_lossy(&line).into_owned() + "\n");
            texts.inspect(|line| _ = line.starts_with("estimate: ").then(|| tell(line))).collect::<String>()
        });
        let output = child.wait_with_output()?;
        Ok(Output { stderr: listener.join().unwrap_or_default().into_bytes(), ..output })
    }

    fn failure(&self, command: &str, outcome: &io::Result<Output>) -> Refusal {
        let cause = match outcome {
            Ok(output) => last_words(output).unwrap_or_else(|| output.status.to_string()),
            Err(error) => error.to_string(),
        };
        Refusal::failed(
            format!("the worker's `{command}` did not finish: {cause}"),
            format!("clear that cause, which `{PYTHON} {} {command}` shows in full", self.main.display()),
        )
    }
}
