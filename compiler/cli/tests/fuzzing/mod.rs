//! Seeded mutation of text. `ZIAC_FUZZ_SECONDS` and `ZIAC_FUZZ_SEED` turn a quick run into a long one.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

/// Only a hang waits this long.
const PATIENCE: Duration = Duration::from_secs(120);
const SECRET_TAIL: &str = "Zq7Xk2Lm9Pw4Rt6Yb8Nc3Vd5Hf1Jg0Sa";
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "\n", "\r\n", "\r", "\t", "  ", "- ", ": ", ",", "[", "]", "{", "}", "[]", "{}", "\"", "'", "\\", "#", "&a ", "*a", "<<: *a",
    "!!str ", "|\n", ">-\n", "? ", "---\n", "...\n", "~", "null", "true", "0", "-1", "0.5", "1e999", "18446744073709551616",
    "9223372036854775807", "*", "/", "..", ".", "$", "%", "(", ")", "+", "?", "{2,1}", "é", "𝒳", "“", "\u{202e}", "\u{feff}",
    "\u{85}", "\0", "\\ud800", "$ref", "#/$defs/", "oneOf", "allOf", "not", "pattern", "<<<<<<< HEAD\n",
];

/// SplitMix64.
pub struct Dice(u64);

impl Dice {
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % count.max(1) as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, all: &'a [T]) -> &'a T {
        &all[self.below(all.len())]
    }

    /// A few characters, a word or a line of `text`.
    pub fn part(&mut self, text: &str) -> std::ops::Range<usize> {
        let at = text.floor_char_boundary(self.below(text.len() + 1));
        let is_edge: fn(char) -> bool = match self.below(4) {
            0 => return at..text.floor_char_boundary(at + self.below(4)),
            1 => |it| it == '\n',
            _ => |it| it.is_ascii() && !it.is_ascii_alphanumeric() && it != '_',
        };
        let (before, after) = text.split_at(at);
        before.rfind(is_edge).map_or(0, |edge| edge + 1)..after.find(is_edge).map_or(text.len(), |edge| at + edge)
    }

    /// Mostly a part of `text` itself, so that many mutants get past the parser.
    pub fn word(&mut self, text: &str) -> String {
        match self.below(20) {
            0 => format!("sk-{}-{SECRET_TAIL}", "ant"),
            1 => self.pick(WORDS).repeat(self.below(100)),
            2 | 3 => String::new(),
            4..10 => (*self.pick(WORDS)).into(),
            _ => text.get(self.part(text)).unwrap().into(),
        }
    }

    pub fn mutate(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..=self.below(3) {
            let (part, word) = (self.part(&text), self.word(&text));
            text.replace_range(if self.below(4) == 0 { part.start..part.start } else { part }, &word);
        }
        text
    }
}

/// A credential that later edits have left whole, wherever it stands in `input`, must not be in `output`.
#[track_caller]
pub fn assert_keeps_secrets(input: &str, output: &str) {
    let found = ziac_core::secrets::mask(input);
    assert!(found.contains(SECRET_TAIL) || !output.contains(SECRET_TAIL), "{output}");
}

/// A panic that the product catches counts too, as its message has been printed by then.
fn panics(case: impl FnOnce()) -> bool {
    thread_local!(static HAS_PANICKED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            HAS_PANICKED.set(true);
            print(panic);
        }));
    });
    HAS_PANICKED.set(false);
    catch_unwind(AssertUnwindSafe(case)).is_err() || HAS_PANICKED.get()
}

/// Runs `quick` cases, each with dice of its own, and names the seed of one that panics or hangs.
pub fn fuzz(quick: u64, mut case: impl FnMut(&mut Dice)) {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let (first, seconds, began) =
        (setting("ZIAC_FUZZ_SEED").unwrap_or(1), setting("ZIAC_FUZZ_SECONDS"), Instant::now());
    let (started, starts) = channel();
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    std::thread::spawn(move || {
        let mut last = first;
        let ended = loop {
            match starts.recv_timeout(PATIENCE) {
                Ok(seed) => last = seed,
                Err(ended) => break ended,
            }
        };
        if ended == RecvTimeoutError::Timeout {
            _ = std::io::Write::write_all(
                &mut std::io::stderr(),
                format!("{name} hangs with ZIAC_FUZZ_SEED={last}\n").as_bytes(),
            );
            std::process::abort();
        }
    });
    let goes_on = |seed: &u64| seconds.map_or(seed - first < quick, |seconds| began.elapsed().as_secs() < seconds);
    let cases = (first..).take_while(goes_on).map(|seed| {
        started.send(seed).unwrap();
        assert!(!panics(|| case(&mut Dice(seed))), "fails with ZIAC_FUZZ_SEED={seed}");
    });
    println!("{} cases", cases.count());
}
