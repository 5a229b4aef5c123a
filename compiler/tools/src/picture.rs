//! A worker as a picture for someone who reads no code: what starts it, each step, and who decides.

mod layout;
mod model;
mod svg;
mod text;

use serde::Serialize;
use ziac_core::compose::composed;
use ziac_core::spec::Spec;
use ziac_core::{Db, File};

#[derive(Debug, Serialize)]
pub struct Picture {
    pub title: String,
    pub description: String,
    pub cards: Vec<Card>,
    pub arrows: Vec<Arrow>,
}

/// A trigger, a node, or a role of a conversation.
#[derive(Debug, Serialize)]
pub struct Card {
    pub id: String,
    pub kind: Kind,
    /// Who or what does the step.
    pub caption: String,
    pub facts: Vec<Fact>,
    pub parallel_group: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Trigger,
    Code,
    Model,
    Person,
    /// Calls a tool whose effect cannot be undone.
    Irreversible,
}

#[derive(Debug, Serialize)]
pub struct Fact {
    pub text: String,
    /// It changes something, or stands guard over a change.
    pub is_weighty: bool,
}

/// Between two places in [`Picture::cards`].
#[derive(Debug, Serialize)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: Option<String>,
    /// It leads back to earlier work.
    pub is_return: bool,
}

impl Picture {
    /// Nothing where the layer cannot be composed. Other faults leave out only the parts that they touch.
    pub fn of(db: &dyn Db, layer: File) -> Option<Self> {
        Some(model::picture(&Spec::new(db, layer, composed(db, layer)?)))
    }
}

pub fn svg(db: &dyn Db, layer: File) -> Option<String> {
    Picture::of(db, layer).map(|picture| picture.svg())
}

impl Kind {
    const ALL: [Self; 5] = [Self::Trigger, Self::Code, Self::Model, Self::Person, Self::Irreversible];

    fn meaning(self) -> &'static str {
        ["Starts a run", "Code", "An AI model", "A person", "Cannot be undone"][self as usize]
    }

    fn fill(self) -> &'static str {
        ["#ffffff", "#f1f3f5", "#e7effd", "#fff4d6", "#fde8e6"][self as usize]
    }

    fn stroke(self) -> &'static str {
        ["#2b7a4b", "#5c6670", "#2f5fb3", "#946200", "#b3261e"][self as usize]
    }
}
