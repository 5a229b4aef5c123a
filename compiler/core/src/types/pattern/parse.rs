//! Reads an ECMA-262 pattern, with the Unicode flag, into a tree. Its syntax is already checked.
//!
//! No regular expression library gives out its tree with lookarounds in it, and a search for texts needs one.

use std::rc::Rc;

use super::sets::CharSet;
use crate::types::work::{Outcome, Stop, Work};

/// An index into [`Forest::nodes`].
pub(super) type NodeId = usize;

pub(super) enum Node {
    Set(CharSet),
    Sequence(Vec<NodeId>),
    Either(Vec<NodeId>),
    Repeat(Repeat),
    Group(usize, NodeId),
    Start,
    End,
    /// `\b`, or `\B` if false.
    Boundary(bool),
    Look {
        body: NodeId,
        ahead: bool,
        positive: bool,
    },
    /// With a node that matches all that the group can capture, where that is known.
    Backreference(String, Option<NodeId>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Repeat {
    pub body: NodeId,
    pub min: u64,
    /// `u64::MAX` for no limit.
    pub max: u64,
    pub greedy: bool,
}

/// The nodes of every pattern that one question has met.
#[derive(Default)]
pub(super) struct Forest {
    pub nodes: Vec<Rc<Node>>,
}

pub(super) struct Tree {
    pub root: NodeId,
    /// Its nodes are those from this one up to the root.
    pub first: NodeId,
    /// The name of each capturing group, or nothing.
    pub groups: Vec<String>,
}

impl Forest {
    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(Rc::new(node));
        self.nodes.len() - 1
    }

    /// The characters of a node that matches exactly one.
    pub fn single(&self, node: NodeId) -> Option<&CharSet> {
        match &*self.nodes[node] {
            Node::Set(set) => Some(set),
            Node::Sequence(parts) | Node::Either(parts) if parts.len() == 1 => self.single(parts[0]),
            _ => None,
        }
    }

    /// A copy without its assertions, which held where the group stood and need not hold elsewhere.
    fn loosened(&mut self, node: NodeId, work: &Work) -> Outcome<NodeId> {
        let _level = work.deeper()?;
        work.spend(8)?;
        let original = self.nodes[node].clone();
        let mut each = |nodes: &[NodeId]| nodes.iter().map(|it| self.loosened(*it, work)).collect::<Outcome<_>>();
        let copy = match &*original {
            Node::Set(_) | Node::Backreference(..) => return Ok(node),
            Node::Group(_, body) => return self.loosened(*body, work),
            Node::Sequence(parts) => Node::Sequence(each(parts)?),
            Node::Either(choices) => Node::Either(each(choices)?),
            Node::Repeat(repeat) => Node::Repeat(Repeat { body: self.loosened(repeat.body, work)?, ..*repeat }),
            Node::Start | Node::End | Node::Boundary(_) | Node::Look { .. } => Node::Sequence(Vec::new()),
        };
        Ok(self.add(copy))
    }

    pub fn parse(&mut self, source: &str, work: &Work) -> Outcome<Tree> {
        work.spend(8 * source.len())?;
        let first = self.nodes.len();
        let (groups, closed) = (Vec::new(), Vec::new());
        let mut parser = Parser { forest: self, rest: source, groups, closed, flags: Flags::default(), work };
        Ok(Tree { root: parser.alternatives()?, first, groups: parser.groups })
    }
}

/// What a group such as `(?i:…)` sets.
#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multiline: bool,
    dot_all: bool,
}

struct Parser<'a> {
    forest: &'a mut Forest,
    rest: &'a str,
    groups: Vec<String>,
    /// The index and the body of each group that has ended.
    closed: Vec<(usize, NodeId)>,
    flags: Flags,
    work: &'a Work,
}

impl<'a> Parser<'a> {
    fn alternatives(&mut self) -> Outcome<NodeId> {
        let _level = self.work.deeper()?;
        let mut choices = Vec::new();
        loop {
            let mut sequence = Vec::new();
            while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
                let atom = self.atom()?;
                let atom = self.forest.add(atom);
                sequence.push(self.repeated(atom));
            }
            choices.push(self.forest.add(Node::Sequence(sequence)));
            if !self.eat("|") {
                return Ok(self.forest.add(Node::Either(choices)));
            }
        }
    }

    fn repeated(&mut self, body: NodeId) -> NodeId {
        let (min, max) = if self.eat("*") {
            (0, u64::MAX)
        } else if self.eat("+") {
            (1, u64::MAX)
        } else if self.eat("?") {
            (0, 1)
        } else if self.eat("{") {
            let counts = self.until('}');
            let (min, max) = counts.split_once(',').unwrap_or((counts, counts));
            (min.parse().unwrap_or(u64::MAX), max.parse().unwrap_or(u64::MAX))
        } else {
            return body;
        };
        let greedy = !self.eat("?");
        self.forest.add(Node::Repeat(Repeat { body, min, max, greedy }))
    }

    fn atom(&mut self) -> Outcome<Node> {
        let start = self.rest;
        let set = match self.next() {
            '(' => return self.group(),
            anchor @ ('^' | '$') if self.flags.multiline => {
                let body = self.forest.add(Node::Set(CharSet::line_ends().inverse()));
                return Ok(Node::Look { body, ahead: anchor == '$', positive: false });
            }
            '^' => return Ok(Node::Start),
            '$' => return Ok(Node::End),
            '.' if self.flags.dot_all => return Ok(Node::Set(CharSet::default().inverse())),
            '.' => return Ok(Node::Set(CharSet::line_ends().inverse())),
            '[' => self.class()?,
            '\\' if self.rest.starts_with(['b', 'B', 'k', '1', '2', '3', '4', '5', '6', '7', '8', '9']) => {
                return self.assertion();
            }
            '\\' => self.escape()?,
            literal => CharSet::single(literal.into()),
        };
        if self.flags.ignore_case {
            let source = start.strip_suffix(self.rest).unwrap_or_default();
            return Ok(Node::Set(self.work.properties.ignoring_case(source, &set, self.work)?));
        }
        Ok(Node::Set(set))
    }

    fn assertion(&mut self) -> Outcome<Node> {
        if self.flags.ignore_case {
            return Err(Stop::Pattern("a word boundary or backreference that ignores case cannot be compared".into()));
        }
        if self.eat("k<") {
            let name = self.until('>');
            // Groups may share a name, and a lookbehind can reach one that stands later.
            let comes_again = self.rest.contains(&format!("(?<{name}>"));
            let mut named = (0..self.groups.len()).filter(|index| self.groups[*index] == name);
            let only = named.next().filter(|_| named.next().is_none() && !comes_again);
            return self.backreference(name, only);
        }
        if self.rest.starts_with(['b', 'B']) {
            return Ok(Node::Boundary(self.next() == 'b'));
        }
        let (number, rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        self.rest = rest;
        self.backreference(number, number.parse().ok().map(|number: usize| number - 1))
    }

    fn backreference(&mut self, name: &str, group: Option<usize>) -> Outcome<Node> {
        let body = self.closed.iter().find(|(index, _)| Some(*index) == group).map(|(_, body)| *body);
        Ok(Node::Backreference(name.to_owned(), body.map(|body| self.forest.loosened(body, self.work)).transpose()?))
    }

    fn group(&mut self) -> Outcome<Node> {
        let outer = self.flags;
        let looks = [("?=", true, true), ("?!", true, false), ("?<=", false, true), ("?<!", false, false)];
        let node = if let Some((_, ahead, positive)) = looks.into_iter().find(|(opening, ..)| self.eat(opening)) {
            Node::Look { body: self.alternatives()?, ahead, positive }
        } else if !self.rest.starts_with("?<") && self.eat("?") {
            let modifiers = self.until(':');
            let (on, off) = modifiers.split_once('-').unwrap_or((modifiers, ""));
            let flag = |letter, was: bool| on.contains(letter) || was && !off.contains(letter);
            self.flags = Flags {
                ignore_case: flag('i', outer.ignore_case),
                multiline: flag('m', outer.multiline),
                dot_all: flag('s', outer.dot_all),
            };
            Node::Sequence(vec![self.alternatives()?])
        } else {
            let name = if self.eat("?<") { self.until('>') } else { "" };
            self.groups.push(name.to_owned());
            let (index, body) = (self.groups.len() - 1, self.alternatives()?);
            self.closed.push((index, body));
            Node::Group(index, body)
        };
        self.flags = outer;
        self.eat(")");
        Ok(node)
    }

    fn class(&mut self) -> Outcome<CharSet> {
        let inverted = self.eat("^");
        let mut members = Vec::new();
        while !self.rest.is_empty() && !self.eat("]") {
            let low = self.class_member()?;
            let is_range = !self.rest.starts_with("-]") && self.eat("-");
            members.push(if is_range { low.through(&self.class_member()?) } else { low });
        }
        let set = CharSet::union(&members);
        Ok(if inverted { set.inverse() } else { set })
    }

    fn class_member(&mut self) -> Outcome<CharSet> {
        match self.next() {
            '\\' => self.escape(),
            literal => Ok(CharSet::single(literal.into())),
        }
    }

    fn escape(&mut self) -> Outcome<CharSet> {
        let letter = self.next();
        let set = match letter {
            'd' | 'D' => CharSet::digits(),
            'w' | 'W' => CharSet::word(),
            's' | 'S' => CharSet::spaces(),
            'p' | 'P' => {
                let name = self.until('}').trim_start_matches('{');
                self.work.properties.named(name, self.work)?
            }
            _ => return Ok(CharSet::single(self.escaped_character(letter))),
        };
        Ok(if letter.is_ascii_uppercase() { set.inverse() } else { set })
    }

    fn escaped_character(&mut self, letter: char) -> u32 {
        match letter {
            '0' => 0,
            'b' => 8,
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            'c' => u32::from(self.next()) % 32,
            'x' => self.hex(2),
            'u' if self.eat("{") => u32::from_str_radix(self.until('}'), 16).unwrap_or(0),
            'u' => {
                let (high, after) = (self.hex(4), self.rest);
                let low = (self.eat("\\u") && !self.rest.starts_with('{')).then(|| self.hex(4));
                match (high, low) {
                    (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00),
                    _ => {
                        self.rest = after;
                        high
                    }
                }
            }
            literal => literal.into(),
        }
    }

    fn hex(&mut self, digits: usize) -> u32 {
        (0..digits).fold(0, |value, _| value * 16 + self.next().to_digit(16).unwrap_or(0))
    }

    fn next(&mut self) -> char {
        let mut characters = self.rest.chars();
        let next = characters.next().unwrap_or_default();
        self.rest = characters.as_str();
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> &'a str {
        let (inside, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        inside
    }
}
