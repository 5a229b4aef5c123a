//! Places cards in rows, top to bottom, so that each arrow points down and passes between the cards.

use super::Picture;

pub(super) const GAP: f64 = 36.0;
const ROW_GAP: f64 = 62.0;
/// An arrow across more rows is drawn straight, so that the work stays in step with the graph's size.
const LONGEST_ROUTE: usize = 24;
const SWEEPS: usize = 4;

#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub middle: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

pub(super) struct Layout {
    /// One for each card, and then one for each row that an arrow passes through.
    pub frames: Vec<Frame>,
    /// The frames that each arrow joins. Empty for a return.
    pub routes: Vec<Vec<usize>>,
    /// The frames of each row, from the left.
    pub rows: Vec<Vec<usize>>,
    /// Each frame's row.
    pub ranks: Vec<usize>,
}

impl Frame {
    pub fn left(&self) -> f64 {
        self.middle - self.width / 2.0
    }

    pub fn right(&self) -> f64 {
        self.middle + self.width / 2.0
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }
}

/// `sizes` holds each card's width and height.
pub(super) fn place(picture: &Picture, sizes: impl Iterator<Item = (f64, f64)>) -> Layout {
    let mut frames: Vec<Frame> = sizes.map(|(width, height)| Frame { width, height, ..Frame::default() }).collect();
    let mut ranks = ranks(picture);
    let mut routes = Vec::new();
    for arrow in &picture.arrows {
        let between = ranks[arrow.from] + 1..ranks[arrow.to];
        let mut route = vec![arrow.from];
        for rank in between.clone().filter(|_| between.len() <= LONGEST_ROUTE && !arrow.is_return) {
            route.push(frames.len());
            frames.push(Frame::default());
            ranks.push(rank);
        }
        route.push(arrow.to);
        routes.push(if arrow.is_return || between.start > between.end { Vec::new() } else { route });
    }
    let mut rows = vec![Vec::new(); ranks.iter().max().map_or(0, |last| last + 1)];
    ranks.iter().enumerate().for_each(|(frame, rank)| rows[*rank].push(frame));
    let (mut above, mut below) = (vec![Vec::new(); frames.len()], vec![Vec::new(); frames.len()]);
    for pair in routes.iter().flat_map(|route| route.windows(2)) {
        above[pair[1]].push(pair[0]);
        below[pair[0]].push(pair[1]);
    }
    let group = |frame: usize| picture.cards.get(frame).and_then(|card| card.parallel_group.as_deref());
    for _ in 0..SWEEPS {
        rows.iter_mut().for_each(|row| settle(row, &above, &group, &mut frames));
        rows.iter_mut().rev().for_each(|row| settle(row, &below, &group, &mut frames));
    }
    rows.iter_mut().for_each(|row| settle(row, &above, &group, &mut frames));
    let mut top = 0.0;
    for row in &rows {
        let height = row.iter().map(|frame| frames[*frame].height).fold(0.0, f64::max);
        for &frame in row {
            frames[frame].top = top;
            if frame >= picture.cards.len() || group(frame).is_some() {
                frames[frame].height = height;
            }
        }
        top += height + ROW_GAP;
    }
    Layout { frames, routes, rows, ranks }
}

/// The longest way to each card. Cards on a cycle, which the check reports, stay where the rest put them.
fn ranks(picture: &Picture) -> Vec<usize> {
    let count = picture.cards.len();
    let (mut ranks, mut waiting, mut next) = (vec![0; count], vec![0; count], vec![Vec::new(); count]);
    for arrow in picture.arrows.iter().filter(|arrow| !arrow.is_return) {
        waiting[arrow.to] += 1;
        next[arrow.from].push(arrow.to);
    }
    let mut ready: Vec<usize> = (0..count).filter(|card| waiting[*card] == 0).collect();
    while let Some(card) = ready.pop() {
        for &later in &next[card] {
            ranks[later] = ranks[later].max(ranks[card] + 1);
            waiting[later] -= 1;
            ready.extend((waiting[later] == 0).then_some(later));
        }
    }
    ranks
}

/// Orders a row by where its neighbors are, with each group together, and moves it as near to them as it fits.
fn settle<'name>(
    row: &mut [usize],
    neighbors: &[Vec<usize>],
    group: &impl Fn(usize) -> Option<&'name str>,
    frames: &mut [Frame],
) {
    let wish =
        |frame: usize| mean(neighbors[frame].iter().map(|it| frames[*it].middle)).unwrap_or(frames[frame].middle);
    let mut groups = std::collections::BTreeMap::<_, Vec<f64>>::new();
    row.iter().for_each(|frame| groups.entry(group(*frame)).or_default().push(wish(*frame)));
    let centers: std::collections::BTreeMap<_, _> =
        groups.into_iter().filter_map(|(name, wishes)| Some((name?, mean(wishes.into_iter())?))).collect();
    let key =
        |frame: usize| (group(frame).map_or_else(|| wish(frame), |name| centers[name]), group(frame), wish(frame));
    row.sort_by(|one, other| key(*one).partial_cmp(&key(*other)).unwrap_or(std::cmp::Ordering::Equal));
    // Frames that would overlap move as one block, by the mean of their wishes.
    let (mut offsets, mut blocks, mut edge) = (Vec::new(), Vec::<(f64, usize)>::new(), 0.0);
    for &frame in row.iter() {
        offsets.push(edge + frames[frame].width / 2.0);
        let mut block = (wish(frame) - edge - frames[frame].width / 2.0, 1);
        edge += frames[frame].width + GAP;
        while let Some(last) = blocks.pop_if(|last| last.0 / last.1 as f64 > block.0 / block.1 as f64) {
            block = (last.0 + block.0, last.1 + block.1);
        }
        blocks.push(block);
    }
    let shifts = blocks.iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / *count as f64, *count));
    for ((frame, offset), shift) in row.iter().zip(offsets).zip(shifts) {
        frames[*frame].middle = offset + shift;
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> Option<f64> {
    let count = values.len();
    (count > 0).then(|| values.sum::<f64>() / count as f64)
}
