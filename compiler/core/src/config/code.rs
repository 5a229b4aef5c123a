//! Refuses a second entrance to the code of a tool that needs approval.

use rustc_hash::FxHashMap;

use super::Build;
use crate::fields::Names;
use crate::spec::needs_approval;
use crate::{Data, Diagnostic, File, Item, rules};

#[derive(PartialEq, Eq, Hash)]
enum Code<'db> {
    Function(File, &'db str),
    Url(String),
}

pub(super) fn check(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    let tools = || {
        build.bound("tools").iter().filter_map(|entry| Some((build.spec.find(Names::Tool, &entry.name)?, &entry.item)))
    };
    let entrances =
        || tools().filter_map(|(tool, binding)| Some((tool, binding.get("function").or(binding.get("url"))?)));
    let mut protected: FxHashMap<Code<'_>, Vec<(&Item, &Item)>> = FxHashMap::default();
    for (tool, place) in entrances().filter(|(tool, _)| needs_approval(tool)) {
        code(place).into_iter().for_each(|code| protected.entry(code).or_default().push((tool, place)));
    }
    let actions =
        build.bound("actions").iter().map(|entry| (format!("the action `{}`", entry.name), &entry.item, false));
    let tests = tools()
        .filter_map(|(tool, binding)| Some((format!("the `test` of `{}`", tool.id()), binding.get("test")?, false)));
    let free = entrances().filter(|(tool, _)| tool.is("approval", "none"));
    let free = free.map(|(tool, place)| (format!("the tool `{}`", tool.id()), place, tool.is("kind", "mcp")));
    for (user, place, is_mcp) in actions.chain(tests).chain(free) {
        let Some((code, owners)) = code(place).and_then(|code| protected.get_key_value(&code)) else { continue };
        // One MCP server tells its tools apart by name.
        let shares_server = |owner: &Item| is_mcp && owner.is("kind", "mcp") && matches!(code, Code::Url(_));
        if let Some((owner, first)) = owners.iter().find(|(owner, _)| !shares_server(owner)) {
            let message = format!("{user} would run the code of `{}` without its approval", owner.id());
            let fault = rules::PROTECTED_CODE_SHARED.at(place.loc, message, "bind it to code of its own");
            out.push(fault.related(first.loc, format!("`{}` needs approval, and is bound here", owner.id())));
        }
    }
}

fn code(place: &Item) -> Option<Code<'_>> {
    match &place.data {
        Data::Function(function) => Some(Code::Function(function.0.file, &function.1)),
        Data::Text(url) => Some(Code::Url(endpoint(url))),
        _ => None,
    }
}

/// Spellings that reach one endpoint become one text. It errs toward calling two the same.
fn endpoint(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest).split('#').next().unwrap_or_default();
    let (host, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let host =
        host.rsplit('@').next().unwrap_or(host).trim_end_matches(":443").trim_end_matches(":80").trim_end_matches('.');
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    format!("{}/{}", host.to_lowercase(), crate::read::artifact::normalize("", path.trim_end_matches('?')))
}
