//! Checks each schedule against the scheduler that fires it.

use std::collections::BTreeMap;

use ziac_syntax::cron::Cron;
use ziac_syntax::quantity::Duration;

use super::Build;
use super::matrix::{MATRIX, Scheduler};
use crate::fields::Names;
use crate::words::the;
use crate::{Data, Diagnostic, Item, rules};

/// A schedule, and its binding.
pub(super) struct Bound<'db> {
    trigger: &'db Item,
    binding: &'db Item,
    pub scheduler: &'db Item,
}

impl<'db> Build<'db> {
    /// The schedules, by the scheduler that fires them.
    pub(super) fn schedules(&self) -> impl Iterator<Item = (&'db str, &'static Scheduler, Vec<Bound<'db>>)> {
        let mut groups: BTreeMap<&str, Vec<Bound<'db>>> = BTreeMap::new();
        for trigger in self.spec.all(Names::Trigger).iter().filter(|trigger| trigger.is("kind", "schedule")) {
            if let Some(binding) = self.binding("triggers", trigger.id())
                && let Some((scheduler, name)) = binding.get("scheduler").and_then(|it| Some((it, it.text()?)))
            {
                groups.entry(name).or_default().push(Bound { trigger, binding, scheduler });
            }
        }
        groups.into_iter().filter_map(|(name, group)| Some((name, MATRIX.schedulers.get(name)?, group)))
    }
}

pub(super) fn check(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    let target = build.root.text_of("target").and_then(|target| MATRIX.targets.get(target));
    for (name, profile, group) in build.schedules() {
        let gap = profile.shortest_gap.or(target.and_then(|it| it.host_scheduler_gap)).and_then(Duration::parse);
        if let Some((message, action)) = unmet(build, name, profile) {
            out.push(rules::UNSUPPORTED.at(group[0].scheduler.loc, message, action));
        }
        let before = out.len();
        out.extend(group.iter().filter_map(|bound| too_often(bound, name, gap?)));
        // A schedule that fires too often is also why the allowance runs out.
        let is_too_dense = out.len() > before;
        for bound in group.iter().filter(|bound| profile.needs_capacity && bound.binding.get("capacity").is_none()) {
            let message = format!(
                "`{name}` has a daily allowance, and the binding of `{}` gives no `capacity`",
                bound.trigger.id()
            );
            let action =
                "add `capacity`, with `runs_per_day`, `shared_demand`, `retry_allowance`, `overage` and `evidence`";
            out.push(rules::SCHEDULE_TOO_DENSE.at(bound.scheduler.loc, message, action));
        }
        out.extend(over_capacity(&group, name).filter(|_| !is_too_dense));
    }
}

fn unmet(build: &Build<'_>, name: &str, profile: &Scheduler) -> Option<(String, String)> {
    if let Some(target) = build.root.text_of("target")
        && profile.gap_on(target).is_none()
    {
        return Some((
            format!("the target `{target}` does not have the scheduler `{name}`"),
            "use `builtin` or `github-actions`".into(),
        ));
    }
    if build.root.get("service_url").is_some() {
        return None;
    }
    if profile.needs_service_url {
        return Some((
            format!("`{name}` cannot start the worker's own service"),
            "set `service_url` to where it runs".into(),
        ));
    }
    let spine = build.spec.root.at(&["loop", "spine"]).and_then(Item::text);
    let outlives_run = |it: &&Item| {
        Some(it.id()) == spine
            || (it.flag("mutable") == Some(true) && it.text_of("scope").is_some_and(|it| it != "run"))
    };
    let is_file = |it: &&Item| {
        build
            .binding("resources", it.id())
            .and_then(|it| it.text_of("store"))
            .is_some_and(|it| !it.starts_with("secret:"))
    };
    let lost: Vec<&str> =
        build.spec.all(Names::Resource).iter().filter(outlives_run).filter(is_file).map(Item::id).collect();
    (profile.keeps_no_files && !lost.is_empty()).then(|| {
        let message = format!("`{name}` keeps no files between runs, so {} would be lost", the("resource", &lost));
        (message, "set `service_url`, or use a `secret:` database store for each".into())
    })
}

fn cron<'db>(bound: &Bound<'db>) -> Option<(&'db Item, &'db Cron)> {
    let item = bound.trigger.get("cron")?;
    let Data::Cron(cron) = &item.data else { return None };
    Some((item, &cron.1))
}

fn too_often(bound: &Bound<'_>, name: &str, least: Duration) -> Option<Diagnostic> {
    let (item, gap) = cron(bound).map(|(item, cron)| (item, cron.shortest_gap())).filter(|(_, gap)| *gap < least)?;
    let message = format!(
        "`{}` can start twice within `{gap}`, and `{name}` needs at least `{least}` between runs",
        bound.trigger.id()
    );
    Some(
        rules::SCHEDULE_TOO_DENSE
            .at(bound.scheduler.loc, message, "run it less often, or use another scheduler")
            .related(item.loc, "its schedule"),
    )
}

fn over_capacity(group: &[Bound<'_>], name: &str) -> Option<Diagnostic> {
    let mut capacities = group.iter().filter_map(|bound| bound.binding.get("capacity")).peekable();
    capacities.peek()?;
    let crons: Vec<&Cron> = group.iter().filter_map(cron).map(|(_, cron)| cron).collect();
    let busiest = (!crons.is_empty()).then(|| Cron::busiest_day(&crons))?;
    capacities.find_map(|capacity| {
        let (allowed, shared, retries) = (capacity.count("runs_per_day")?, capacity.count("shared_demand")?, capacity.count("retry_allowance")?);
        let message = format!(
            "the busiest day on `{name}` needs {busiest} runs, {shared} for other work and {retries} for retries, and only {allowed} are allowed"
        );
        let fault = rules::SCHEDULE_TOO_DENSE.at(capacity.get("runs_per_day")?.loc, message, "run it less often, or get a larger allowance");
        (busiest.saturating_add(shared).saturating_add(retries) > allowed).then_some(fault)
    })
}
