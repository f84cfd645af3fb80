//! Reports in Prometheus's text format.

use crate::report::Snapshot;

pub fn render(_snapshot: &Snapshot) -> Vec<u8> {
    Vec::new()
}
