//! Writes a stub for each bound function that is missing, and refuses those that are still stubs.

use ziac_codegen::Binding;
use ziac_core::{Content, Db, Diagnostic, Loc, rules};
use ziac_project::{Project, Refusal, write};
use ziac_syntax::Span;

pub fn add(project: &mut Project, bindings: &[Binding]) -> Result<(), Refusal> {
    for binding in bindings {
        let path = project.folder().join(&binding.path);
        let file = project.db.file(&path);
        if let Content::Text(source, _) = file.content(&project.db)
            && let Some(stubbed) = binding.added_to(source)
        {
            write::rewrite(&project.db, file, &stubbed)?;
            project.db.reload(&path);
        }
    }
    Ok(())
}

/// A scenario never calls a tool that writes, so the suite alone would pass with a stub in it.
pub fn unwritten(project: &Project, bindings: &[Binding]) -> Vec<Diagnostic> {
    let fault = |binding: &Binding| {
        let file = project.db.file(&project.folder().join(&binding.path));
        let start = binding.unwritten_at(file.text(&project.db))?;
        let at = Loc::in_file(file, Span::new(start, start + binding.name.len()));
        let message = format!("`{}` is bound, and is only a stub", binding.name);
        Some(rules::CODE_MISTYPED.at(at, message, "write it, then run `ziac lock` and `ziac approve`"))
    };
    bindings.iter().filter_map(fault).collect()
}
