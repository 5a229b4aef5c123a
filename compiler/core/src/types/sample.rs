//! JSON values as the search builds them. Parts are shared and repeats are counted, so a huge value stays small.

use std::cmp::Ordering;
use std::rc::Rc;

use ziac_syntax::{Json, Text};

use super::Kinds;
use super::numbers::digits;
use super::schema::{bulk, text_bulk, weight};
use super::work::{Outcome, Work};

/// About the most bytes of a witness that are shown, and how many are shown of a longer one.
const SHOWN: u64 = 1 << 16;
const SHORTENED: u64 = 200;
/// The most characters of a text that are spelled out.
const SPELLED: u64 = 256;
/// The deepest value that the search builds.
const DEEPEST: u32 = 100;

#[derive(Clone, Debug)]
pub(super) struct Sample(Rc<Inner>);

#[derive(Debug)]
struct Inner {
    shape: Shape,
    kind: Kinds,
    weight: u64,
    bulk: u64,
    /// The decimal places of a number.
    places: i64,
    depth: u32,
    doubt: Option<Rc<str>>,
}

/// Pieces of text, each with how often it repeats.
pub(super) type Runs = Vec<(String, u64)>;

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Scalar(Json),
    LongText(Runs),
    /// Each element with how often it repeats.
    List(Vec<(Sample, u64)>),
    /// Sorted by name.
    Object(Vec<(Text, Sample)>),
}

impl Sample {
    pub fn of(value: &Json) -> Self {
        match value {
            Json::List(elements) => Self::list(elements.iter().map(|element| (Self::of(element), 1)).collect()),
            Json::Object(members) => {
                Self::object(members.iter().map(|(name, value)| (name.clone(), Self::of(value))).collect())
            }
            scalar => Self::leaf(Shape::Scalar(scalar.clone()), Kinds::of(scalar), weight(scalar), bulk(scalar)),
        }
    }

    pub fn text(runs: Runs, work: &Work) -> Outcome<Self> {
        let length = total(runs.iter().map(|(piece, times)| times.saturating_mul(piece.chars().count() as u64)));
        if length > SPELLED {
            return Ok(Self::leaf(Shape::LongText(runs), Kinds::TEXT, length.saturating_add(1), length / 2));
        }
        work.spend(length / 16)?;
        let text: String = runs.iter().map(|(piece, times)| piece.repeat(*times as usize)).collect();
        Ok(Self::of(&Json::text(text)))
    }

    pub fn list(mut runs: Vec<(Sample, u64)>) -> Self {
        runs.retain(|(_, times)| *times > 0);
        let parts: Vec<_> = runs.clone();
        Self::container(Shape::List(runs), Kinds::LIST, &parts)
    }

    pub fn object(mut members: Vec<(Text, Sample)>) -> Self {
        members.sort_by(|one, other| one.0.cmp(&other.0));
        let parts: Vec<_> = members.iter().map(|(_, value)| (value.clone(), 1)).collect();
        Self::container(Shape::Object(members), Kinds::OBJECT, &parts)
    }

    fn leaf(shape: Shape, kind: Kinds, weight: u64, bulk: u64) -> Self {
        let places = match &shape {
            Shape::Scalar(Json::Number(it)) if kind == Kinds::FRACTION => it.normalized().fractional_digit_count(),
            _ => 0,
        };
        Self(Rc::new(Inner { shape, kind, weight, bulk, places, depth: 0, doubt: None }))
    }

    fn container(shape: Shape, kind: Kinds, parts: &[(Sample, u64)]) -> Self {
        let depth = 1 + parts.iter().map(|(part, _)| part.0.depth).max().unwrap_or(0);
        if depth > DEEPEST {
            let reason = format!("a value that could break it is nested past the limit of {DEEPEST} levels");
            return Self::of(&Json::Null).doubted(reason.into());
        }
        let weight = total(parts.iter().map(|(part, times)| part.weight().saturating_mul(*times))).saturating_add(1);
        let doubt = parts.iter().find_map(|(part, _)| part.0.doubt.clone());
        let names = if let Shape::Object(members) = &shape { &members[..] } else { &[] };
        let names = names.iter().map(|(name, _)| 8 + text_bulk(name));
        let bulk = total(parts.iter().map(|(part, times)| part.bulk().saturating_mul(*times)).chain(names).chain([4]));
        Self(Rc::new(Inner { shape, kind, weight, bulk, places: 0, depth, doubt }))
    }

    /// Marks a guess: a value like this one may exist, but none is known.
    pub fn doubted(&self, reason: Rc<str>) -> Self {
        Self(Rc::new(Inner { shape: self.0.shape.clone(), doubt: Some(reason), ..*self.0 }))
    }

    pub fn doubt(&self) -> Option<&Rc<str>> {
        self.0.doubt.as_ref()
    }

    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    pub fn kind(&self) -> Kinds {
        self.0.kind
    }

    pub fn weight(&self) -> u64 {
        self.0.weight
    }

    /// The steps that it takes to spell it out.
    pub fn bulk(&self) -> u64 {
        self.0.bulk
    }

    pub fn identity(&self) -> usize {
        Rc::as_ptr(&self.0) as usize
    }

    pub fn scalar(&self) -> Option<&Json> {
        match self.shape() {
            Shape::Scalar(value) => Some(value),
            _ => None,
        }
    }

    /// Its characters, elements or fields.
    pub fn count(&self) -> u64 {
        match self.shape() {
            Shape::Scalar(_) | Shape::LongText(_) => self.weight() - 1,
            Shape::List(runs) => total(runs.iter().map(|(_, times)| *times)),
            Shape::Object(members) => members.len() as u64,
        }
    }

    /// Real values come before guesses, and then the lighter first. Of two numbers, the one with fewer decimal
    /// places is first, then the one nearer to zero. Guesses are all alike.
    pub fn order(&self, other: &Self) -> Ordering {
        if self.doubt().is_some() || other.doubt().is_some() {
            return self.doubt().is_some().cmp(&other.doubt().is_some());
        }
        self.weight().cmp(&other.weight()).then_with(|| match (self.scalar(), other.scalar()) {
            (Some(Json::Number(own)), Some(Json::Number(rival))) => {
                (self.0.places, own.to_ref().abs(), rival).cmp(&(other.0.places, rival.to_ref().abs(), own))
            }
            _ => self.kind().bits().cmp(&other.kind().bits()),
        })
    }

    pub fn beats(&self, best: Option<&Self>) -> bool {
        best.is_none_or(|best| self.order(best).is_lt())
    }

    pub fn whole(&self, work: &Work) -> Outcome<Json> {
        work.spend(self.bulk())?;
        Ok(self.cut(&mut Room { left: u64::MAX, overrun: false }))
    }

    /// The value as it is shown, and whether parts of it were left out.
    pub fn shown(&self, work: &Work) -> (Json, bool) {
        let (start, shortened) = self.start();
        if shortened && self.weight() <= SHOWN && work.spend(4 * self.bulk().min(SHOWN)).is_ok() {
            let mut room = Room { left: SHOWN, overrun: false };
            let whole = self.cut(&mut room);
            return if room.overrun { (start, true) } else { (whole, false) };
        }
        (start, shortened)
    }

    /// Its first parts, and whether there are more.
    pub fn start(&self) -> (Json, bool) {
        let mut room = Room { left: SHORTENED, overrun: false };
        (self.cut(&mut room), room.overrun)
    }

    fn cut(&self, room: &mut Room) -> Json {
        match self.shape() {
            Shape::Scalar(Json::Text(text)) => Json::Text(text.chars().take_while(|_| room.take(1)).collect()),
            Shape::Scalar(value) => {
                // A number is never cut, since that would make it another number.
                room.left = room.left.saturating_sub(if let Json::Number(it) = value { digits(it) } else { 0 });
                value.clone()
            }
            Shape::LongText(runs) => {
                let pieces = runs.iter().flat_map(|(piece, times)| (0..*times).flat_map(|_| piece.chars()));
                Json::Text(pieces.take_while(|_| room.take(1)).collect())
            }
            Shape::List(runs) => {
                let elements = runs.iter().flat_map(|(element, times)| (0..*times).map(move |_| element));
                Json::List(elements.map_while(|element| room.take(3).then(|| element.cut(room))).collect())
            }
            Shape::Object(members) => Json::Object(
                (members.iter())
                    .map_while(|(name, value)| {
                        room.take(6 + name.len() as u64).then(|| (name.clone(), value.cut(room)))
                    })
                    .collect(),
            ),
        }
    }
}

struct Room {
    left: u64,
    overrun: bool,
}

impl Room {
    fn take(&mut self, bytes: u64) -> bool {
        self.overrun |= bytes > self.left;
        self.left = self.left.saturating_sub(bytes);
        !self.overrun
    }
}

fn total(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

/// Keeps the smaller of two answers.
pub(super) fn keep_best(best: &mut Option<Sample>, found: Option<Sample>) {
    if found.as_ref().is_some_and(|found| found.beats(best.as_ref())) {
        *best = found;
    }
}
