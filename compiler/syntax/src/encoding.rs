//! Bytes to text and back: UTF-8, or UTF-16 with a byte-order mark.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithMark,
    Utf16Le,
    Utf16Be,
}

/// The text without its mark, or else the readable text before the first byte that is none.
pub fn decode(bytes: &[u8]) -> Result<(String, Encoding), String> {
    let (text, found, malformed) = UTF_8.decode(bytes);
    // UTF-16 without a mark is valid UTF-8 that is full of zero bytes.
    if malformed || memchr::memchr(0, text.as_bytes()).is_some() {
        return Err(text.split(['\u{fffd}', '\0']).next().unwrap_or_default().to_owned());
    }
    let encoding = match found {
        _ if found == UTF_16LE => Encoding::Utf16Le,
        _ if found == UTF_16BE => Encoding::Utf16Be,
        _ if text.len() < bytes.len() => Encoding::Utf8WithMark,
        _ => Encoding::Utf8,
    };
    Ok((text.into_owned(), encoding))
}

pub fn encode(text: &str, encoding: Encoding) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match encoding {
        Encoding::Utf8 => text.into(),
        Encoding::Utf8WithMark => marked.into(),
        Encoding::Utf16Le => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Encoding::Utf16Be => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}
