//! `ziac targets`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use ziac_core::words::all_of;
use ziac_project::targets;

use crate::render::{self, Format};

/// List the targets that fit a spec, and why the others do not
///
/// Plugins come first, then managed agents, then the SDK: each leaves its owner more to operate.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ziac targets examples/ref-core")]
pub struct Targets {
    /// The layer's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Targets {
    pub fn run(self) -> ExitCode {
        let tell = |found| if self.format == Format::Json { render::json(&found) } else { text(&found) };
        render::outcome(targets::of(&self.dir).map(tell), self.format)
    }
}

fn text(found: &targets::Targets) -> String {
    let mut out = String::new();
    for (fits, heading) in [(true, "fits"), (false, "does not fit")] {
        for (fit, index) in found.targets.iter().filter(|it| it.fits == fits).zip(0..) {
            if index == 0 {
                _ = writeln!(out, "{}{heading}:", if out.is_empty() { "" } else { "\n" });
            }
            let marks = [(found.recommended == Some(fit.target), " (recommended)"), (fit.preview, " (preview)")];
            _ = writeln!(out, "  {}{}", fit.target, String::from_iter(marks.iter().filter(|it| it.0).map(|it| it.1)));
            if fits {
                _ = writeln!(out, "    {}", fit.reason);
            }
            if !fit.needs.is_empty() {
                _ = writeln!(out, "    its configuration needs {}", fit.needs.join(", and "));
            }
            fit.gaps.iter().for_each(|gap| _ = writeln!(out, "    {}: {} [{}]", gap.field, gap.gap, gap.code));
            let chosen_by: Vec<_> =
                found.configurations.iter().filter(|it| it.1 == fit.target).map(|it| it.0).collect();
            if !chosen_by.is_empty() {
                _ = writeln!(out, "    chosen by {}", all_of(chosen_by));
            }
        }
    }
    out
}
