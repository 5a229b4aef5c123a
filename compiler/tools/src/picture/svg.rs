//! Draws a picture as SVG that needs no script, style sheet or font of its own.

use std::fmt::Write;

use textwrap::core::display_width;

use super::layout::{Frame, GAP, Layout, place};
use super::{Arrow, Card, Kind, Picture};
use crate::markup;

const INK: &str = "#1f2328";
const FAINT: &str = "#57606a";
const LINE: f64 = 17.0;
/// A little over the mean width of a letter, as no font is there to measure.
const LETTER: f64 = 7.3;
const LETTERS_A_LINE: usize = 42;
const PADDING: f64 = 12.0;
const MARGIN: f64 = 32.0;

impl Picture {
    pub fn svg(&self) -> String {
        let texts: Vec<_> = self.cards.iter().map(lines).collect();
        let layout = place(self, self.cards.iter().zip(&texts).map(|(card, lines)| size(card, lines)));
        let edge = |side: fn(&Frame) -> f64, pick: fn(f64, f64) -> f64| layout.frames.iter().map(side).reduce(pick);
        let (left, mut right) =
            (edge(Frame::left, f64::min).unwrap_or(0.0), edge(Frame::right, f64::max).unwrap_or(0.0));
        let mut body = groups(self, &layout);
        let mut labels = String::new();
        for (arrow, route) in self.arrows.iter().zip(&layout.routes) {
            let (path, place) = if route.is_empty() { side(arrow, &layout, &mut right) } else { down(route, &layout) };
            let dashes = if route.is_empty() { r#" stroke-dasharray="6 4""# } else { "" };
            _ = writeln!(
                body,
                r#"<path d="{path}" fill="none" stroke="{FAINT}" stroke-width="1.5"{dashes} marker-end="url(#head)"/>"#
            );
            labels.extend(arrow.label.iter().map(|words| label(words, place)));
        }
        for ((card, lines), frame) in self.cards.iter().zip(&texts).zip(&layout.frames) {
            body += &draw(card, lines, frame);
        }
        let (legend, legend_width) = legend(self);
        let inner = (right - left).max(legend_width).max(width(&self.title) * 1.4);
        let intro = textwrap::wrap(&self.description, (inner / LETTER) as usize);
        let top = MARGIN + 56.0 + LINE * intro.len() as f64;
        let bottom = top + edge(Frame::bottom, f64::max).unwrap_or(0.0) + MARGIN;
        let (whole, height, title) = (inner + 2.0 * MARGIN, bottom + 20.0 + MARGIN, markup(&self.title));
        let mut out = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"{whole:.0}\" height=\"{height:.0}\" \
             viewBox=\"0 0 {whole:.0} {height:.0}\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" fill=\"{INK}\">\n\
             <title>{title}</title>\n\
             <marker id=\"head\" viewBox=\"0 0 10 10\" refX=\"9\" refY=\"5\" markerWidth=\"7\" markerHeight=\"7\" orient=\"auto\">\
             <path d=\"M0 0L10 5L0 10z\" fill=\"{FAINT}\"/></marker>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>\n"
        );
        out += &text(MARGIN, MARGIN + 12.0, r#" font-size="19" font-weight="bold""#, &self.title);
        out.extend(
            intro.iter().zip(0..).map(|(line, row)| text(MARGIN, MARGIN + 34.0 + LINE * f64::from(row), "", line)),
        );
        let shift = MARGIN - left + (inner - (right - left)) / 2.0;
        _ = write!(out, "<g transform=\"translate({shift:.0} {top:.0})\">\n{body}{labels}</g>\n");
        _ = write!(out, "<g transform=\"translate({MARGIN} {bottom:.0})\">\n{legend}</g>\n</svg>\n");
        out
    }
}

/// Each line under a card's name, and whether it is weighty.
fn lines(card: &Card) -> Vec<(String, bool)> {
    let all = [(&card.caption, false)].into_iter().chain(card.facts.iter().map(|fact| (&fact.text, fact.is_weighty)));
    let wrap = |(words, is_weighty): (&String, bool)| {
        textwrap::wrap(words, LETTERS_A_LINE).into_iter().map(|line| (line.into(), is_weighty)).collect::<Vec<_>>()
    };
    all.flat_map(wrap).collect()
}

fn size(card: &Card, lines: &[(String, bool)]) -> (f64, f64) {
    let widest = lines.iter().map(|(line, _)| width(line)).fold(width(&card.id) * 1.2, f64::max);
    (widest.max(150.0) + 2.0 * PADDING, LINE * (lines.len() + 1) as f64 + 2.0 * PADDING)
}

fn width(words: &str) -> f64 {
    display_width(words) as f64 * LETTER
}

fn draw(card: &Card, lines: &[(String, bool)], frame: &Frame) -> String {
    let class = if card.kind == Kind::Trigger { "trigger" } else { "node" };
    let mut out = format!("<g class=\"{class}\" data-id=\"{}\" text-anchor=\"middle\">\n", markup(&card.id));
    out += &shape(card.kind, frame);
    out += &text(frame.middle, frame.top + PADDING + 12.0, r#" font-size="15" font-weight="bold""#, &card.id);
    for ((line, is_weighty), row) in lines.iter().zip(1..) {
        let style = if *is_weighty { r#" font-weight="bold""#.into() } else { format!(r#" fill="{FAINT}""#) };
        out += &text(frame.middle, frame.top + PADDING + 13.0 + LINE * f64::from(row), &style, line);
    }
    out + "</g>\n"
}

/// Kinds differ in outline as well as color, for print and for readers who see few colors.
fn shape(kind: Kind, frame: &Frame) -> String {
    let (radius, thickness) = [(22.0, 1.5), (2.0, 1.0), (10.0, 1.5), (10.0, 3.0), (2.0, 3.0)][kind as usize];
    let style =
        format!(r#"rx="{radius}" fill="{}" stroke="{}" stroke-width="{thickness}""#, kind.fill(), kind.stroke());
    rectangle(frame, &style)
}

fn rectangle(frame: &Frame, style: &str) -> String {
    let Frame { top, width, height, .. } = frame;
    format!("<rect x=\"{:.0}\" y=\"{top:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" {style}/>\n", frame.left())
}

fn text(x: f64, y: f64, style: &str, words: &str) -> String {
    format!("<text x=\"{x:.0}\" y=\"{y:.0}\"{style}>{}</text>\n", markup(words))
}

fn label(words: &str, (middle, y): (f64, f64)) -> String {
    let lines = textwrap::wrap(words, 30);
    let (width, height) = (lines.iter().map(|line| width(line)).fold(0.0, f64::max), 15.0 * lines.len() as f64 + 2.0);
    let frame = Frame { middle, top: y - height / 2.0, width, height };
    let style = r#" text-anchor="middle" font-style="italic""#;
    let rows =
        lines.iter().zip(0..).map(|(line, row)| text(middle, frame.top + 13.0 + 15.0 * f64::from(row), style, line));
    [rectangle(&frame, r##"rx="3" fill="#ffffff""##)].into_iter().chain(rows).collect()
}

/// A path and the place of its label.
fn down(route: &[usize], layout: &Layout) -> (String, (f64, f64)) {
    let (mut path, mut place) = (String::new(), (0.0, 0.0));
    for pair in route.windows(2) {
        let (from, to) = (&layout.frames[pair[0]], &layout.frames[pair[1]]);
        // Arrows fan out along a card's edge, so that their heads stay apart.
        let toward = |own: &Frame, other: &Frame| {
            own.middle + ((other.middle - own.middle) / 5.0).clamp(-own.width / 3.0, own.width / 3.0)
        };
        let (start, end, bend) = (toward(from, to), toward(to, from), to.top - 32.0);
        let verb = if path.is_empty() { 'M' } else { 'L' };
        _ = write!(path, "{verb}{start:.0} {:.0}V{:.0}", from.bottom(), from.bottom().max(bend - 30.0));
        _ = write!(path, "C{start:.0} {bend:.0} {end:.0} {bend:.0} {end:.0} {:.0}", to.top);
        place = (end, to.top - 27.0);
    }
    (path, place)
}

/// An arrow that leads back, to the right of the rows that it passes. `right` grows to hold it.
fn side(arrow: &Arrow, layout: &Layout, right: &mut f64) -> (String, (f64, f64)) {
    let (from, to) = (&layout.frames[arrow.from], &layout.frames[arrow.to]);
    let [one, other] = [arrow.from, arrow.to].map(|card| layout.ranks[card]);
    let passed =
        layout.rows[one.min(other)..=one.max(other)].iter().filter_map(|row| Some(&layout.frames[*row.last()?]));
    let lane = passed.map(Frame::right).fold(f64::MIN, f64::max) + 112.0;
    let (start, end) = (from.top + from.height * 0.6, to.top + to.height * 0.4);
    *right = right.max(lane + 112.0);
    (format!("M{:.0} {start:.0}H{lane:.0}V{end:.0}H{:.0}", from.right(), to.right()), (lane, start.midpoint(end)))
}

fn groups(picture: &Picture, layout: &Layout) -> String {
    let group = |frame: &usize| picture.cards.get(*frame).and_then(|card| card.parallel_group.as_deref());
    let mut out = String::new();
    for run in layout.rows.iter().flat_map(|row| row.chunk_by(|one, other| group(one) == group(other))) {
        let (Some(name), first, last) = (group(&run[0]), layout.frames[run[0]], layout.frames[run[run.len() - 1]])
        else {
            continue;
        };
        let (left, right) = (first.left() - GAP / 3.0, last.right() + GAP / 3.0);
        let frame = Frame {
            middle: left.midpoint(right),
            top: first.top - 10.0,
            width: right - left,
            height: first.height + 34.0,
        };
        out += &rectangle(&frame, &format!(r##"rx="12" fill="#fafbfc" stroke="{FAINT}" stroke-dasharray="3 3""##));
        let style = format!(r#" font-size="11" fill="{FAINT}""#);
        out += &text(left + 10.0, frame.bottom() - 7.0, &style, &format!("{name}: in parallel"));
    }
    out
}

fn legend(picture: &Picture) -> (String, f64) {
    let (mut out, mut left) = (String::new(), 0.0);
    for kind in Kind::ALL.into_iter().filter(|kind| picture.cards.iter().any(|card| card.kind == *kind)) {
        out += &shape(kind, &Frame { middle: left + 14.0, top: 0.0, width: 28.0, height: 18.0 });
        out += &text(left + 35.0, 14.0, "", kind.meaning());
        left += width(kind.meaning()) + 48.0;
    }
    (out, left)
}
