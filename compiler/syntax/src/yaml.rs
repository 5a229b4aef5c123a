//! YAML events to the tree: core typing, repeated keys, aliases, merges and the limits.

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::tree::drop_repeated_keys;
use crate::{Entry, Fault, FaultKind, MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_NODES, Node, Parsed, Span, Text, Value};

pub(crate) enum Stop {
    Syntax(Box<ScanError>),
    /// A fault that no recovery gets past.
    Final(Fault),
}

/// Parses `text` in one go. An empty value inside one of the `blanked` spans is broken, not null.
pub(crate) fn parse(text: &str, blanked: &[Span]) -> Result<Parsed, Stop> {
    match Builder::new(text, blanked).run(true) {
        // A closing bracket under its field's name is not strict YAML, but people write it and it has one meaning.
        Err(Stop::Syntax(error)) if closes_a_bracket(text, &error) => Builder::new(text, blanked).run(false),
        outcome => outcome,
    }
}

fn closes_a_bracket(text: &str, error: &ScanError) -> bool {
    let line = text.lines().nth(error.marker().line().saturating_sub(1));
    line.is_some_and(|line| line.trim_start().starts_with([']', '}']))
}

/// A finished node, with what it costs each time an alias repeats it.
#[derive(Clone)]
struct Anchored {
    node: Node,
    count: usize,
    bytes: usize,
    height: usize,
}

struct Open {
    is_map: bool,
    start: usize,
    anchor: usize,
    /// Where its children begin in `Builder::elements` or `Builder::entries`.
    from: usize,
    count_before: usize,
    bytes_before: usize,
    height: usize,
    /// The last of `Builder::entries` is its key, whose value is still to come.
    awaits_value: bool,
    tagged: bool,
}

struct Builder<'text> {
    text: &'text str,
    blanked: &'text [Span],
    open: Vec<Open>,
    elements: Vec<Node>,
    entries: Vec<Entry>,
    anchors: FxHashMap<usize, Anchored>,
    parsed: Parsed,
    /// Where the last token ended: a block collection's own end marker lies past comments and blank lines.
    last_end: usize,
    /// Of all scalars so far, counting each alias in full.
    bytes: usize,
}

impl<'text> Builder<'text> {
    fn new(text: &'text str, blanked: &'text [Span]) -> Self {
        let root = Node { span: Span::default(), value: Value::Null };
        Self {
            text,
            blanked,
            open: Vec::with_capacity(8),
            elements: Vec::with_capacity(16),
            entries: Vec::with_capacity(32),
            anchors: FxHashMap::default(),
            parsed: Parsed { root, faults: Vec::new(), node_count: 0 },
            last_end: 0,
            bytes: 0,
        }
    }

    fn run(mut self, strict: bool) -> Result<Parsed, Stop> {
        let options = granit_parser::options! { strict_indentation: strict, emit_unresolved_aliases: true };
        let mut parser = Parser::new_from_str_with_options(self.text, options);
        let mut documents = 0;
        // An event is some 250 bytes, so it is read where it lies.
        while let Some(next) = &parser.next_event() {
            let (event, place) = next.as_ref().map_err(|error| self.stop(error))?;
            let start = place.start.byte_offset().unwrap_or_default();
            let span = Span::new(start, place.end.byte_offset().unwrap_or(start));
            match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    let mut node = self.scalar(value, matches!(style, ScalarStyle::Plain { .. }), span);
                    if let Some(tag) = tag {
                        node.value = self.tagged_scalar(tag, value, place);
                    }
                    self.bytes += value.len();
                    self.remember(*anchor_id, || Anchored {
                        node: node.clone(),
                        count: 1,
                        bytes: value.len(),
                        height: 0,
                    });
                    self.place(node, 0)?;
                }
                Event::SequenceStart { anchor_id, tag, .. } => self.begin(false, *anchor_id, tag.as_deref(), place)?,
                Event::MappingStart { anchor_id, tag, .. } => self.begin(true, *anchor_id, tag.as_deref(), place)?,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span)?,
                Event::Alias { anchor_id, .. } => self.alias(self.anchors.get(anchor_id).cloned(), span)?,
                Event::UnresolvedAlias { .. } => self.alias(None, span)?,
                Event::DocumentStart { .. } if documents > 0 => {
                    return Err(Stop::Final(Fault::new(span, FaultKind::SecondDocument)));
                }
                Event::DocumentStart { .. } => documents += 1,
                _ => {}
            }
        }
        Ok(self.parsed)
    }

    fn stop(&self, error: &ScanError) -> Stop {
        let at = error.marker().byte_offset().unwrap_or(self.last_end);
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => Stop::Final(Fault::new(Span::new(at, at), FaultKind::TooDeep)),
            _ => Stop::Syntax(Box::new(error.clone())),
        }
    }

    #[inline(always)]
    fn scalar(&mut self, text: &str, plain: bool, mut span: Span) -> Node {
        let (is_key, follows_key) =
            self.open.last().map_or((false, false), |open| (open.is_map && !open.awaits_value, open.awaits_value));
        if plain && !is_key && (span.start == span.end || text.is_empty()) {
            let index = self.blanked.partition_point(|blank| blank.end < span.start);
            let broken = self.blanked.get(index).is_some_and(|blank| blank.start <= span.start);
            span = self.entries.last().filter(|_| follows_key).map_or(span, |entry| entry.key_span);
            return Node { span, value: if broken { Value::Broken } else { Value::Null } };
        }
        if !plain {
            // The library's span for a block of text runs on to the next field.
            span.end = span.start + span.of(self.text).trim_ascii_end().len() as u32;
        }
        self.last_end = span.end as usize;
        Node { span, value: if plain && !is_key { plain_value(text) } else { Value::Text(text.into()) } }
    }

    fn tagged_scalar(&mut self, tag: &Tag, text: &str, place: &granit_parser::Span) -> Value {
        match (tag.core_suffix(), plain_value(text)) {
            (Some("str"), _) => Value::Text(text.into()),
            (Some("int" | "float"), value @ Value::Number(_))
            | (Some("bool"), value @ Value::Bool(_))
            | (Some("null"), value @ Value::Null) => value,
            _ => {
                self.refuse_tag(place);
                Value::Broken
            }
        }
    }

    fn refuse_tag(&mut self, place: &granit_parser::Span) {
        let start = place.tag_start().unwrap_or(place.start).byte_offset().unwrap_or_default();
        let length = self.text.get(start..).and_then(|rest| rest.split_whitespace().next()).map_or(0, str::len);
        self.parsed.faults.push(Fault::new(Span::new(start, start + length), FaultKind::Tag));
    }

    fn alias(&mut self, target: Option<Anchored>, span: Span) -> Result<(), Stop> {
        self.last_end = span.end as usize;
        let Some(target) = target else {
            self.parsed.faults.push(Fault::new(span, FaultKind::UnknownAlias(span.of(self.text).into())));
            return self.place(Node { span, value: Value::Broken }, 0);
        };
        self.parsed.node_count += target.count - 1;
        self.bytes += target.bytes;
        if self.bytes > MAX_EXPANDED_BYTES {
            return Err(Stop::Final(Fault::new(span, FaultKind::TooMuchText)));
        }
        if self.open.len() + target.height > MAX_DEPTH {
            return Err(Stop::Final(Fault::new(span, FaultKind::TooDeep)));
        }
        if self.parsed.node_count > MAX_NODES {
            return Err(Stop::Final(Fault::new(span, FaultKind::TooManyNodes)));
        }
        self.place(target.node, target.height)
    }

    fn begin(&mut self, is_map: bool, anchor: usize, tag: Option<&Tag>, at: &granit_parser::Span) -> Result<(), Stop> {
        let start = at.start.byte_offset().unwrap_or_default();
        if self.open.len() >= MAX_DEPTH {
            return Err(Stop::Final(Fault::new(Span::new(start, start), FaultKind::TooDeep)));
        }
        let tagged = tag.is_some_and(|tag| tag.core_suffix() != Some(if is_map { "map" } else { "seq" }));
        if tagged {
            self.refuse_tag(at);
        }
        let from = if is_map { self.entries.len() } else { self.elements.len() };
        let (count_before, bytes_before) = (self.parsed.node_count, self.bytes);
        self.open.push(Open {
            is_map,
            start,
            anchor,
            from,
            count_before,
            bytes_before,
            height: 0,
            awaits_value: false,
            tagged,
        });
        Ok(())
    }

    fn end(&mut self, closer: Span) -> Result<(), Stop> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        if matches!(closer.of(self.text), "]" | "}") {
            self.last_end = closer.end as usize;
        }
        let value = if open.is_map {
            drop_repeated_keys(&mut self.entries, open.from, &mut self.parsed.faults);
            let merged = self.merge(open.from);
            let entries = self.entries.drain(open.from..).collect();
            if merged { Value::Map(entries) } else { Value::Broken }
        } else {
            Value::List(self.elements.drain(open.from..).collect())
        };
        let value = if open.tagged { Value::Broken } else { value };
        let node = Node { span: Span::new(open.start, self.last_end.max(open.start)), value };
        let (count, bytes) = (self.parsed.node_count - open.count_before + 1, self.bytes - open.bytes_before);
        self.remember(open.anchor, || Anchored { node: node.clone(), count, bytes, height: open.height + 1 });
        self.place(node, open.height + 1)
    }

    /// Applies a plain `<<` key. Own keys win, then the earlier of several merged maps.
    fn merge(&mut self, from: usize) -> bool {
        let own = self.entries.get(from..).unwrap_or_default();
        let Some(index) = own.iter().position(|it| it.key == "<<" && it.key_span.range().len() == 2) else {
            return true;
        };
        let merge = self.entries.remove(from + index);
        let sources = match &merge.node.value {
            Value::List(sources) => sources,
            _ => std::slice::from_ref(&merge.node),
        };
        let mut seen: FxHashSet<Text> = self.entries.iter().skip(from).map(|entry| entry.key.clone()).collect();
        for source in sources {
            match &source.value {
                Value::Map(added) => {
                    self.entries.extend(added.iter().filter(|it| seen.insert(it.key.clone())).cloned())
                }
                Value::Broken => return false,
                _ => {
                    self.parsed.faults.push(Fault::new(merge.key_span, FaultKind::BadMerge));
                    return false;
                }
            }
        }
        true
    }

    fn remember(&mut self, anchor: usize, finished: impl FnOnce() -> Anchored) {
        if anchor != 0 {
            self.anchors.insert(anchor, finished());
        }
    }

    /// Gives a finished node to the collection that is open.
    #[inline(always)]
    fn place(&mut self, node: Node, height: usize) -> Result<(), Stop> {
        let Some(open) = self.open.last_mut() else {
            self.parsed.root = node;
            return Ok(());
        };
        if open.is_map && !open.awaits_value {
            let (Value::Text(key) | Value::Number(key)) = node.value else {
                return Err(Stop::Final(Fault::new(node.span, FaultKind::KeyNotText)));
            };
            open.awaits_value = true;
            self.entries.push(Entry { key, key_span: node.span, node: Node { span: node.span, value: Value::Null } });
            return Ok(());
        }
        self.parsed.node_count += 1;
        if self.parsed.node_count > MAX_NODES {
            return Err(Stop::Final(Fault::new(node.span, FaultKind::TooManyNodes)));
        }
        open.height = open.height.max(height);
        match self.entries.last_mut().filter(|_| std::mem::take(&mut open.awaits_value)) {
            Some(entry) => entry.node = node,
            None => self.elements.push(node),
        }
        Ok(())
    }
}

/// The YAML 1.2 core schema.
#[inline(always)]
fn plain_value(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ if !text.starts_with(|first: char| first.is_ascii_alphabetic()) && is_number(text) => {
            Value::Number(text.into())
        }
        _ => Value::Text(text.into()),
    }
}

fn is_number(text: &str) -> bool {
    use logos::Logos;

    #[derive(Logos)]
    enum Core {
        #[regex(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")]
        #[regex(r"0o[0-7]+|0x[0-9a-fA-F]+|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")]
        Number,
    }
    let mut lexer = Core::lexer(text);
    matches!(lexer.next(), Some(Ok(Core::Number))) && lexer.remainder().is_empty()
}
