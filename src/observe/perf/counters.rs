//! The layout of an hsperfdata file, version 2.

use std::collections::HashMap;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
const MAJOR_VERSION: u8 = 2;
pub const PROLOGUE: usize = 32;
const ENTRY_HEADER: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The JVM has not yet marked the file as accessible.
    Unfinished,
    Malformed,
}

/// The counters by name, borrowed from a copy of the file.
pub struct Counters<'a>(HashMap<&'a [u8], &'a [u8]>);

/// How much of the file is in use, by its prologue.
pub fn used_length(file: &[u8]) -> Result<usize, Flaw> {
    match *file.first_chunk::<PROLOGUE>().ok_or(Flaw::Unfinished)? {
        [0, 0, 0, 0, ..] | [_, _, _, _, _, _, _, 0, ..] => Err(Flaw::Unfinished),
        [a, b, c, d, _, MAJOR_VERSION, ..] if [a, b, c, d] == MAGIC => {
            word(file, 8).ok_or(Flaw::Malformed)
        }
        _ => Err(Flaw::Malformed),
    }
}

impl<'a> Counters<'a> {
    /// Keeps the counters whose names start with one of `prefixes`.
    pub fn parse(file: &'a [u8], prefixes: &[&str]) -> Result<Self, Flaw> {
        let used = file.get(..used_length(file)?);
        used.and_then(|used| Self::entries(used, prefixes)).ok_or(Flaw::Malformed)
    }

    fn entries(file: &'a [u8], prefixes: &[&str]) -> Option<Self> {
        let mut counters = HashMap::with_capacity(64);
        let mut rest = file.get(word(file, 24)?..)?;
        for _ in 0..word(file, 28)? {
            // An entry is counted before it is written, so the last one may still be blank.
            let Some(length @ 1..) = word(rest, 0) else { break };
            let entry;
            (entry, rest) = rest.split_at_checked(length).filter(|_| length >= ENTRY_HEADER)?;
            let name = entry.get(word(entry, 4)?..)?;
            if prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes())) {
                counters.insert(until_nul(name), entry.get(word(entry, 16)?..)?);
            }
        }
        Some(Self(counters))
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        i64::from_ne_bytes(*self.0.get(name.as_bytes())?.first_chunk()?).try_into().ok()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(until_nul(self.0.get(name.as_bytes())?)).into_owned())
    }
}

/// The JVM runs on this machine, so its byte order is ours.
fn word(bytes: &[u8], offset: usize) -> Option<usize> {
    u32::from_ne_bytes(*bytes.get(offset..)?.first_chunk()?).try_into().ok()
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}
