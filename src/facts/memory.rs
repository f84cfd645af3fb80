//! Where a running JVM's memory is.

use crate::units::Bytes;

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub resident: Option<Resident>,
}

/// Resident memory by area. The areas add up to the whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Resident {
    pub heap: Bytes,
    pub stacks: Bytes,
    pub code: Bytes,
    pub malloc: Bytes,
    pub files: Bytes,
    pub other: Bytes,
}

impl Resident {
    /// Each size, under its `area` label.
    pub fn areas(&self) -> [(&'static str, Bytes); 6] {
        let Self { heap, stacks, code, malloc, files, other } = *self;
        [
            ("heap", heap),
            ("stacks", stacks),
            ("code", code),
            ("malloc", malloc),
            ("files", files),
            ("other", other),
        ]
    }
}
