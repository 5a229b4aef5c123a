//! Writes a stub for each bound function that is missing, and refuses those that are still stubs.

use ziac_codegen::Stubs;
use ziac_core::{Content, Db, Diagnostic, Loc, rules};
use ziac_project::{Project, Refusal, write};
use ziac_syntax::Span;

pub fn add(project: &mut Project, files: &[Stubs]) -> Result<(), Refusal> {
    for stubs in files {
        let path = project.folder().join(&stubs.path);
        let file = project.db.file(&path);
        if let Content::Text(source, _) = file.content(&project.db)
            && let Some(stubbed) = stubs.added_to(source)
        {
            write::rewrite(&project.db, file, &stubbed)?;
            project.db.reload(&path);
        }
    }
    Ok(())
}

/// A scenario never calls a tool that writes, so the suite alone would pass with a stub in it.
pub fn unwritten(project: &Project, files: &[Stubs]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for stubs in files {
        let file = project.db.file(&project.folder().join(&stubs.path));
        for (name, start) in stubs.unwritten(file.text(&project.db)) {
            let at = Loc::in_file(file, Span::new(start, start + name.len()));
            let message = format!("`{name}` is bound, and is only a stub");
            found.push(rules::CODE_MISTYPED.at(at, message, "write it, then run `ziac lock` and `ziac approve`"));
        }
    }
    found
}
