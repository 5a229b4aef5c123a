//! Finds the name that an author meant.

/// What one gate may spend on suggestions from one list of names.
pub(crate) const MOST_COMPARISONS: usize = 200_000;
/// So many names are compared with a mistyped one whatever has been spent.
pub(crate) const FEW_NAMES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suggestion<'known> {
    /// Differs only in case, separators or curly quotes, so it is read as this name and the fix is safe.
    Meant(&'known str),
    /// Within two edits: worth naming, but a person decides.
    Close(&'known str),
}

impl<'known> Suggestion<'known> {
    pub fn name(self) -> &'known str {
        let (Self::Meant(name) | Self::Close(name)) = self;
        name
    }
}

pub fn suggest<'known>(typed: &str, known: impl IntoIterator<Item = &'known str>) -> Option<Suggestion<'known>> {
    const MOST_EDITS: usize = 2;
    const LONGEST_NAME: usize = 256;
    if typed.len() > LONGEST_NAME {
        return None;
    }
    let ranked = known.into_iter().filter_map(|name| {
        let edits = match is_near_miss(typed, name) {
            true => 0,
            false if name.len().abs_diff(typed.len()) > MOST_EDITS * 2 => return None,
            false => strsim::osa_distance(typed, name),
        };
        (edits <= MOST_EDITS).then_some((edits, name))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    match ranked[..] {
        [(0, name), (0, _), ..] => Some(Suggestion::Close(name)),
        [(0, name), ..] => Some(Suggestion::Meant(name)),
        [(_, name), ..] => Some(Suggestion::Close(name)),
        [] => None,
    }
}

pub fn is_near_miss(typed: &str, name: &str) -> bool {
    folded(typed).eq(folded(name))
}

pub(crate) fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|character| !"-_ “”‘’".contains(*character)).map(|character| character.to_ascii_lowercase())
}
