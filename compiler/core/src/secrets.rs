//! Finds credential-shaped text, and masks it so that no output repeats it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::packed::Searcher;

use crate::{Db, Diagnostic, File, Loc, rules};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub range: Range<usize>,
    /// Such as "an AWS access key".
    pub kind: &'static str,
}

/// What must follow a prefix.
#[derive(Clone, Copy)]
enum Rest {
    /// Exactly this many capitals and digits.
    Capitals(usize),
    /// At least this many letters and digits.
    Plain(usize),
    /// At least this many of those, `-` and `_`, and not a run of lower-case words.
    Token(usize),
    AssignedKey,
    PrivateKey,
    Jwt,
    UrlPassword,
}

const SHAPES: &[(&str, Rest, &[&str])] = &[
    ("an AWS access key", Rest::Capitals(16), &["AKIA", "ASIA"]),
    ("an AWS secret key", Rest::AssignedKey, &["secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey"]),
    ("a GitHub token", Rest::Plain(30), &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"]),
    ("a GitHub token", Rest::Token(30), &["github_pat_"]),
    ("a GitLab token", Rest::Token(20), &["glpat-"]),
    ("an Anthropic key", Rest::Token(20), &["sk-ant-"]),
    ("an OpenAI key", Rest::Token(20), &["sk-proj-", "sk-svcacct-", "sk-admin-"]),
    ("an OpenAI key", Rest::Plain(32), &["sk-"]),
    ("a Slack token", Rest::Token(15), &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"]),
    ("a Slack webhook", Rest::Token(30), &["hooks.slack.com/services/"]),
    ("a Stripe key", Rest::Plain(16), &["sk_live_", "rk_live_", "sk_test_", "rk_test_", "whsec_"]),
    ("a Google key", Rest::Token(30), &["AIza", "ya29."]),
    ("a Google key", Rest::Token(24), &["GOCSPX-"]),
    ("a private key", Rest::PrivateKey, &["-----BEGIN"]),
    ("a JSON Web Token", Rest::Jwt, &["eyJ"]),
    ("a password in a URL", Rest::UrlPassword, &["://"]),
];

fn prefixes() -> impl Iterator<Item = (&'static str, Rest, &'static str)> {
    SHAPES.iter().flat_map(|(kind, rest, prefixes)| prefixes.iter().map(|prefix| (*kind, *rest, *prefix)))
}

/// The vector searcher is built in microseconds, where a full automaton would slow every start.
static SEARCHER: LazyLock<Option<Searcher>> = LazyLock::new(|| Searcher::new(prefixes().map(|(_, _, prefix)| prefix)));

/// In order, and not overlapping.
pub fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(start) = next_prefix(text, from) {
        let here = text.get(start..).unwrap_or_default();
        let secret = prefixes().filter(|(_, _, prefix)| here.starts_with(prefix)).find_map(|(kind, rest, prefix)| {
            Some(Secret { range: rest.measure(text, start, start + prefix.len())?, kind })
        });
        from = secret.as_ref().map_or(start + 1, |secret| secret.range.end);
        found.extend(secret);
    }
    found
}

fn next_prefix(text: &str, from: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    match &*SEARCHER {
        Some(searcher) => searcher.find_in(bytes, (from..bytes.len()).into()).map(|found| found.start()),
        // On a processor without vector instructions, every position is tried.
        None => (from < bytes.len()).then_some(from),
    }
}

pub fn mask(text: &str) -> Cow<'_, str> {
    mask_ranges(text, find(text).into_iter().map(|secret| secret.range))
}

/// Puts stars in place of each range, byte for byte, so that offsets and lines hold.
pub fn mask_ranges(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for range in ranges {
        if let Some(secret) = text.get(range.clone()) {
            let stars: String = secret.bytes().map(|it| if b"\r\n".contains(&it) { it as char } else { '*' }).collect();
            masked.to_mut().replace_range(range, &stars);
        }
    }
    masked
}

#[salsa::tracked(returns(deref))]
pub fn in_file(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let report = |secret: Secret| {
        rules::SECRET_FOUND.at(
            Loc::in_file(file, secret.range.into()),
            format!("this looks like {}", secret.kind),
            "remove it and replace the key; refer to the new one under `secrets` in the build configuration, as `env:VARIABLE`",
        )
    };
    let text = file.text(db);
    find(text).into_iter().chain(escaped(text)).map(report).collect()
}

/// Secrets that only show once the escapes of a quoted YAML or JSON text are read. Each has that text's place.
fn escaped(text: &str) -> Vec<Secret> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(slash) = text.get(from..).and_then(|rest| rest.find('\\')).map(|at| from + at) {
        let before = text.get(from..slash).unwrap_or_default();
        let start = before.rfind(['"', '\n']).map_or(from, |at| from + at + 1);
        let (mut value, mut rest) = (String::new(), text.get(start..).unwrap_or_default().chars());
        while let Some(next) = rest.next().filter(|next| !matches!(next, '"' | '\n')) {
            match (next == '\\').then(|| rest.next()) {
                None => value.push(next),
                Some(Some('\r' | '\n')) => rest = rest.as_str().trim_start().chars(),
                Some(Some(kind @ ('x' | 'u' | 'U'))) => {
                    let length = [('x', 2), ('u', 4)].iter().find(|it| it.0 == kind).map_or(8, |it| it.1);
                    let code = rest.as_str().get(..length).and_then(|digits| u32::from_str_radix(digits, 16).ok());
                    value.extend(code.and_then(|code| rest.nth(length - 1).and(char::from_u32(code))));
                }
                Some(Some('/')) => value.push('/'),
                Some(_) => value.push(' '),
            }
        }
        from = text.len() - rest.as_str().len();
        let written = text.get(start..from).unwrap_or_default().trim_end_matches(['"', '\r', '\n']);
        let secret = find(&value).into_iter().next().filter(|_| find(written).is_empty());
        found.extend(secret.map(|secret| Secret { range: start..start + written.len(), ..secret }));
    }
    found
}

impl Rest {
    /// The secret, given where its prefix starts and ends.
    fn measure(self, text: &str, start: usize, after: usize) -> Option<Range<usize>> {
        /// No single token is longer, and the bound keeps the search linear.
        const LONGEST: usize = 8192;
        let (before, rest) = (text.get(..start)?, text.get(after..text.floor_char_boundary(after + LONGEST))?);
        let run = |text: &str, extra: &str| text.find(|it: char| !it.is_ascii_alphanumeric() && !extra.contains(it));
        let length = |extra: &str| run(rest, extra).unwrap_or(rest.len());
        let inside_word = before.ends_with(|it: char| it.is_ascii_alphanumeric() || it == '+')
            && !["\\n", "\\t", "%20", "%3D"].iter().any(|escape| before.ends_with(escape));
        let whole = |length: usize, holds: bool| holds.then_some(start..after + length);
        match self {
            Self::AssignedKey => {
                let value = rest.trim_start_matches([' ', '"', '\'', ':', '=']);
                let key = after + rest.len() - value.len();
                (run(value, "/+").unwrap_or(value.len()) == 40).then_some(key..key + 40)
            }
            Self::PrivateKey => {
                let block = text.get(after..)?;
                rest.split(['-', '\n']).next()?.contains("PRIVATE KEY").then_some(())?;
                whole(block.find("-----END").unwrap_or(block.len()), true)
            }
            Self::UrlPassword => {
                let authority = rest.split(|it: char| it.is_whitespace() || "/?#\"'".contains(it)).next()?;
                let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
                let is_placeholder = password.is_empty() || password.starts_with(['{', '<', '*']);
                let start = after + user.len() + 1;
                (!is_placeholder && !password.starts_with("${")).then_some(start..start + password.len())
            }
            _ if inside_word => None,
            Self::Capitals(count) => {
                whole(count, length("") == count && !rest.get(..count)?.contains(|it: char| it.is_ascii_lowercase()))
            }
            Self::Plain(least) => whole(length(""), length("") >= least),
            Self::Token(least) => {
                let token = rest.get(..length("-_/"))?;
                let is_words = token.split(['-', '_']).all(|word| word.len() < 12) && token == token.to_lowercase();
                whole(token.len(), token.len() >= least && !is_words)
            }
            Self::Jwt => {
                let token = rest.get(..length("-_."))?.trim_end_matches('.');
                let parts: Vec<&str> = token.split('.').collect();
                whole(token.len(), parts.len() >= 3 && parts[0].len() >= 8 && parts[1].len() >= 3)
            }
        }
    }
}
