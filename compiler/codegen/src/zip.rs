//! A ZIP archive whose bytes depend on its files alone: sorted, stored, and all of one date and mode.

use crate::Files;

const VERSION: u16 = 20;
const MADE_ON_UNIX: u16 = 3 << 8;
const UTF8_NAMES: u16 = 1 << 11;
/// 1 January 1980, the earliest that the format has.
const DATE: u16 = 1 << 5 | 1;
const REGULAR_FILE: u32 = 0o100_644 << 16;

/// Nothing where the files outgrow the format.
pub fn archive(files: &Files) -> Option<Vec<u8>> {
    let (mut out, mut directory) = (Vec::<u8>::new(), Vec::<u8>::new());
    let halves = |values: &[u16]| values.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
    let words = |values: &[u32]| values.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
    for (path, bytes) in files {
        let (size, offset) = (u32::try_from(bytes.len()).ok()?, u32::try_from(out.len()).ok()?);
        let entry = [
            halves(&[VERSION, UTF8_NAMES, 0, 0, DATE]),
            words(&[crc32fast::hash(bytes), size, size]),
            halves(&[u16::try_from(path.len()).ok()?, 0]),
        ]
        .concat();
        out.extend([&b"PK\x03\x04"[..], &entry, path.as_bytes(), bytes].concat());
        let (made_by, place) = (halves(&[MADE_ON_UNIX | VERSION]), words(&[REGULAR_FILE, offset]));
        directory.extend([&b"PK\x01\x02"[..], &made_by, &entry, &[0; 6], &place, path.as_bytes()].concat());
    }
    let count = u16::try_from(files.len()).ok()?;
    let extent = words(&[u32::try_from(directory.len()).ok()?, u32::try_from(out.len()).ok()?]);
    out.extend([&directory[..], b"PK\x05\x06", &halves(&[0, 0, count, count]), &extent, &[0; 2]].concat());
    Some(out)
}
