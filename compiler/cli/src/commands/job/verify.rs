//! The checks on a generated worker, step by step, and the evidence that they leave.

use ziac_core::words::all_of;
use ziac_core::{Db, Diagnostic, Loc, rules};
use ziac_eval::{Attempts, Python, Report, TypeFault, Worker};
use ziac_project::records::evidence::{Evidence, Progress, Verdict};
use ziac_project::{Refusal, output};
use ziac_syntax::Span;

use super::Job;
use crate::render::{self, Outcome, Step};

impl Job {
    /// `progress` holds what an earlier build of the same output finished before it was stopped.
    pub fn verify(
        &self,
        python: Python,
        mut progress: Option<&mut Progress>,
        outcome: &mut Outcome,
    ) -> Result<(), Refusal> {
        let jobs = std::iter::once(self).chain(&self.workers);
        let strays = jobs.map(|job| output::strays(&job.out, &job.output.worker, &job.output.files));
        let strays = strays.collect::<Result<Vec<_>, _>>()?.concat();
        if !strays.is_empty() {
            let message = format!(
                "the worker's folder holds what is no part of the build, and could sway its tests: {}",
                all_of(strays)
            );
            return Err(Refusal::failed(message, "move it out; code belongs beside the project's bound files"));
        }
        // Quick where the environment exists, and it may be gone since.
        outcome.step(Step::Environment, || self.set_up(python))?;
        if progress.as_ref().is_some_and(|progress| progress.has(Step::Types.name())) {
            outcome.resumed(Step::Types);
        } else {
            outcome
                .step(Step::Types, || self.tested().iter().try_for_each(|job| job.typecheck(&job.worker(python))))?;
            // Without the note, the step is only done again.
            _ = progress.as_mut().map(|progress| progress.add(Step::Types.name()));
        }
        outcome.eval = Some(outcome.step(Step::Suite, || self.suite(python))?);
        Ok(())
    }

    /// A company has no bound code and no suite but those of its workers.
    fn tested(&self) -> &[Self] {
        if self.workers.is_empty() { std::slice::from_ref(self) } else { &self.workers }
    }

    pub fn suite(&self, python: Python) -> Result<Report, Refusal> {
        if self.workers.is_empty() {
            let worker = self.worker(python);
            return if self.live { worker.eval_live(&self.funds, render::note) } else { worker.rehearse() };
        }
        let reports = self.workers.iter().map(|job| Ok((job.spec.name(), job.suite(python)?)));
        reports.collect::<Result<_, _>>().map(Report::of_workers)
    }

    fn typecheck(&self, worker: &Worker) -> Result<(), Refusal> {
        let faults: Vec<_> = worker.typecheck()?.into_iter().map(|it| self.diagnostic(it)).collect();
        if faults.is_empty() { Ok(()) } else { Err(Refusal::Errors(self.project.report(&faults))) }
    }

    /// Points at the user's own file, where the fault is in a copy of it.
    fn diagnostic(&self, fault: TypeFault) -> Diagnostic {
        let file = self.project.db.file(&match fault.file.strip_prefix("bound/") {
            Some(path) => self.project.folder().join(path),
            None => self.out.join(&self.output.worker).join(&fault.file),
        });
        let mut lines = file.text(&self.project.db).split_inclusive('\n');
        let start: usize = lines.by_ref().take(fault.line.saturating_sub(1)).map(str::len).sum();
        let line = lines.next().unwrap_or_default().trim_end();
        let column: usize = line.chars().take(fault.column.saturating_sub(1)).map(char::len_utf8).sum();
        let loc = Loc::in_file(file, Span::new(start + column, start + line.len()));
        let rule = fault.rule.map(|rule| format!(" ({rule})")).unwrap_or_default();
        let action = "correct the code, then run `ziac lock` and `ziac approve`";
        rules::CODE_MISTYPED.at(loc, fault.message + &rule, action)
    }

    /// A project that cannot be written to still builds. Its result then counts for no handover.
    pub fn record(&self, outcome: &Outcome) {
        let Some(report) = &outcome.eval else { return };
        if self.workers.is_empty() {
            self.keep(report, outcome.attempts.as_ref());
        }
        self.workers.iter().zip(&report.workers).for_each(|(job, report)| job.keep(report, None));
    }

    fn keep(&self, report: &Report, attempts: Option<&Attempts>) {
        let mut evidence = Evidence::of(&self.spec, &self.output.files, report.live);
        (evidence.passed, evidence.usage) = (report.passed(), report.outcome.get("usage").clone());
        evidence.results = verdicts(report).collect();
        evidence.attempts = attempts.map(|attempts| serde_json::json!(attempts));
        let cause = match evidence.record(&self.project) {
            Ok(()) => return,
            Err(Refusal::Failed { message, .. } | Refusal::WrongCall { message, .. }) => message,
            Err(Refusal::Errors(report)) => report.diagnostics.into_iter().map(|it| it.message).collect(),
        };
        render::note(&format!("warning: the result is not recorded: {cause}\n"));
    }
}

fn verdicts(report: &Report) -> impl Iterator<Item = (String, Verdict)> {
    report.criteria().map(|criterion| {
        let grading = criterion.outcome.get("detail").as_str().filter(|_| criterion.outcome.get("oracle") == "rubric");
        (criterion.id.clone(), Verdict { status: criterion.outcome.status().into(), grading: grading.map(Into::into) })
    })
}
