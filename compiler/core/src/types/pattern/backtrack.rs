//! Matches as ECMA-262 describes it, within the work limit. Only lookbehinds and backreferences need this:
//! a library's matcher cannot be stopped, and some patterns would keep it busy for years.

use std::ops::Range;

use super::automaton::is_word;
use super::parse::{Forest, Node, NodeId, Repeat, Tree};
use crate::types::work::{Outcome, Work};

pub(super) fn matches(forest: &Forest, tree: &Tree, text: &str, work: &Work) -> Outcome<bool> {
    let matcher = Matcher { forest, tree, text: text.chars().collect(), work };
    for at in 0..=matcher.text.len() {
        let start = Thread { at, todo: vec![Goal::Node(tree.root)], captures: vec![None; tree.groups.len()] };
        if matcher.run(start, true)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

struct Matcher<'a> {
    forest: &'a Forest,
    tree: &'a Tree,
    text: Vec<char>,
    work: &'a Work,
}

#[derive(Clone)]
struct Thread {
    at: usize,
    /// The next goal is last.
    todo: Vec<Goal>,
    captures: Vec<Option<Range<usize>>>,
}

#[derive(Clone, Copy)]
enum Goal {
    Node(NodeId),
    Repeat(Repeat),
    /// Ends a group that began at this place.
    Close(usize, usize),
    /// An optional round that began at this place must have moved.
    Moved(usize),
}

impl Matcher<'_> {
    /// The first thread to meet all its goals. A lookbehind reads backwards.
    fn run(&self, start: Thread, forward: bool) -> Outcome<Option<Thread>> {
        let _level = self.work.deeper()?;
        let mut threads = vec![start];
        while let Some(mut thread) = threads.pop() {
            let Some(goal) = thread.todo.pop() else { return Ok(Some(thread)) };
            self.work.spend(4 + thread.todo.len() + thread.captures.len())?;
            let alive = match goal {
                Goal::Node(node) => self.step(node, &mut thread, forward, &mut threads)?,
                Goal::Moved(from) => thread.at != from,
                Goal::Close(group, from) => {
                    thread.captures[group] = Some(from.min(thread.at)..from.max(thread.at));
                    true
                }
                Goal::Repeat(repeat) if repeat.max == 0 => true,
                Goal::Repeat(repeat) => {
                    let mut round = thread.clone();
                    self.forget_groups(repeat.body, &mut round)?;
                    round.todo.push(Goal::Repeat(Repeat {
                        min: repeat.min.saturating_sub(1),
                        max: repeat.max - 1,
                        ..repeat
                    }));
                    round.todo.extend((repeat.min == 0).then_some(Goal::Moved(round.at)));
                    round.todo.push(Goal::Node(repeat.body));
                    if repeat.min > 0 || repeat.greedy {
                        std::mem::swap(&mut thread, &mut round);
                    }
                    threads.extend((repeat.min == 0).then_some(round));
                    true
                }
            };
            threads.extend(alive.then_some(thread));
        }
        Ok(None)
    }

    fn step(&self, node: NodeId, thread: &mut Thread, forward: bool, others: &mut Vec<Thread>) -> Outcome<bool> {
        let word = |at: Option<usize>| at.and_then(|at| self.text.get(at)).is_some_and(|it| is_word(*it));
        match &*self.forest.nodes[node] {
            Node::Set(set) => return Ok(self.take(thread, 1, forward).is_some_and(|it| set.contains(it[0]))),
            Node::Start => return Ok(thread.at == 0),
            Node::End => return Ok(thread.at == self.text.len()),
            Node::Boundary(wanted) => return Ok((word(thread.at.checked_sub(1)) != word(Some(thread.at))) == *wanted),
            Node::Sequence(parts) if forward => thread.todo.extend(parts.iter().rev().copied().map(Goal::Node)),
            Node::Sequence(parts) => thread.todo.extend(parts.iter().copied().map(Goal::Node)),
            Node::Repeat(repeat) => thread.todo.push(Goal::Repeat(*repeat)),
            Node::Group(group, body) => thread.todo.extend([Goal::Close(*group, thread.at), Goal::Node(*body)]),
            Node::Either(choices) => {
                self.work.spend(choices.len() * (4 + thread.todo.len() + thread.captures.len()))?;
                for choice in choices.iter().rev() {
                    let mut other = thread.clone();
                    other.todo.push(Goal::Node(*choice));
                    others.push(other);
                }
                return Ok(false);
            }
            Node::Look { body, ahead, positive } => {
                match self.run(Thread { todo: vec![Goal::Node(*body)], ..thread.clone() }, *ahead)? {
                    Some(found) if *positive => thread.captures = found.captures,
                    found => return Ok(found.is_none() && !positive),
                }
            }
            Node::Backreference(name, _) => {
                let meant = |(index, group): (usize, &String)| group == name || name.parse() == Ok(index + 1);
                let mut groups = self.tree.groups.iter().enumerate().filter(|it| meant(*it));
                let captured = groups.find_map(|(index, _)| thread.captures[index].clone()).unwrap_or_default();
                self.work.spend(captured.len() / 8)?;
                return Ok(self.take(thread, captured.len(), forward) == self.text.get(captured));
            }
        }
        Ok(true)
    }

    fn take(&self, thread: &mut Thread, count: usize, forward: bool) -> Option<&[char]> {
        let from = if forward { thread.at } else { thread.at.checked_sub(count)? };
        thread.at = if forward { from + count } else { from };
        self.text.get(from..from + count)
    }

    /// Each round of a repeat starts with its groups unset.
    fn forget_groups(&self, node: NodeId, thread: &mut Thread) -> Outcome<()> {
        let _level = self.work.deeper()?;
        match &*self.forest.nodes[node] {
            Node::Group(group, body) => {
                thread.captures[*group] = None;
                self.forget_groups(*body, thread)
            }
            Node::Repeat(Repeat { body, .. }) | Node::Look { body, .. } => self.forget_groups(*body, thread),
            Node::Sequence(parts) | Node::Either(parts) => {
                parts.iter().try_for_each(|it| self.forget_groups(*it, thread))
            }
            _ => Ok(()),
        }
    }
}
