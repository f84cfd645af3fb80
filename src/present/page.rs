//! The page at `/`.

use crate::report::Snapshot;

pub fn render(_snapshot: &Snapshot) -> String {
    String::new()
}
