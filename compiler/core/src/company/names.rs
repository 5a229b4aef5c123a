//! Checks that each name in a charter stands for one record. A name that many records repeat is reported once.

use rustc_hash::FxHashMap;

use crate::fields::{COMPANY, Names};
use crate::gates::names::{each_name, undeclared, unknown};
use crate::spec::{Spec, Table};
use crate::{Diagnostic, Item, rules};

/// The kinds of record of which one may be misnamed or unread, so that a lack of something proves nothing.
pub(super) struct Doubts(Vec<Names>);

impl Doubts {
    pub fn about(&self, kinds: &[Names]) -> bool {
        kinds.iter().any(|kind| self.0.contains(kind))
    }
}

pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) -> Doubts {
    /// Each search for a close name reads a whole list.
    const MOST_SEARCHES: usize = 50;
    let employees = spec.table(Names::Employee);
    let mut doubts = Vec::new();
    let (mut faulty, mut positions) = (Vec::<(Names, &str, Vec<&Item>)>::new(), FxHashMap::default());
    each_name(COMPANY.fields(), spec.root, &mut |names, _, item| {
        let table = spec.table(names);
        let record = item.text().and_then(|name| table.exact(name)).map(|index| &table.records[index]);
        if record.is_some_and(|record| record.count("count").is_none()) {
            return;
        }
        doubts.extend((!doubts.contains(&names)).then_some(names));
        let Some(name) = item.text() else { return };
        let position = *positions.entry((names, name)).or_insert(faulty.len());
        faulty.extend((position == faulty.len()).then(|| (names, name, Vec::new())));
        faulty[position].2.push(item);
    });
    // A missing list is reported as that, and not as each name of one.
    let is_known = |names: Names| {
        spec.table(names).is_complete && (names == Names::Project || spec.root.at(names.path()).is_some())
    };
    for (index, (names, name, uses)) in faulty.iter().enumerate() {
        let named = || employees.exact(name).map(|index| &employees.records[index]);
        let fault = match named().or_else(|| group_of(employees, name)).filter(|_| *names == Names::Employee) {
            Some(group) => in_charge(uses[0], name, group),
            None if !is_known(*names) => continue,
            None if index < MOST_SEARCHES => unknown(spec, *names, uses[0], &rules::UNKNOWN_NAME),
            None => undeclared(*names, uses[0], &rules::UNKNOWN_NAME),
        };
        out.push(everywhere(fault, &uses[1..]));
    }
    out.extend(employees.records.iter().filter_map(|employee| {
        let (id, group) = (employee.id(), group_of(employees, employee.id())?);
        let message = format!("`{id}` is also one of the employees that the `count` of `{}` charters", group.id());
        let fault = rules::DUPLICATE_ID.at(employee.id_loc(), message, "rename one of them");
        Some(fault.related(group.get("count")?.loc, "they are counted here"))
    }));
    doubts.extend(Names::ALL.into_iter().filter(|names| !spec.table(*names).is_complete));
    Doubts(doubts)
}

/// The entry whose `count` charters an employee of this name.
fn group_of<'db>(employees: &Table<'db>, name: &str) -> Option<&'db Item> {
    let (id, number) = name.rsplit_once('-').filter(|(_, number)| !number.starts_with('0'))?;
    let number: u64 = number.parse().ok()?;
    let group = &employees.records[employees.exact(id)?];
    (number <= group.count("count")?).then_some(group)
}

fn in_charge(item: &Item, name: &str, group: &Item) -> Diagnostic {
    let what = if name == group.id() { "a group of employees".into() } else { format!("one of `{}`", group.id()) };
    let action = "name an employee who has an entry of its own, without `count`";
    rules::GROUP_IN_CHARGE
        .at(item.loc, format!("`{name}` is {what}, so it cannot manage, lead or review"), action)
        .related(group.get("count").map_or(group.loc, |count| count.loc), "this makes it a group")
}

/// Has a fault, and its fix, stand for the other uses of its name too.
fn everywhere(mut fault: Diagnostic, others: &[&Item]) -> Diagnostic {
    if let Some(fix) = &mut fault.fix
        && let Some((_, meant)) = fix.edits.first().cloned()
    {
        fix.edits.extend(others.iter().map(|item| (item.name_loc(), meant.clone())));
    }
    match others {
        [] => fault,
        [only] => fault.related(only.name_loc(), "it is also named here"),
        [first, rest @ ..] => {
            fault.related(first.name_loc(), format!("it is also named here, and in {} more", rest.len()))
        }
    }
}
