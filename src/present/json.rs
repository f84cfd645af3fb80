//! Reports as JSON.

use crate::report::Report;

/// `{"jvms": [...]}`.
pub fn render_all(_reports: &[Report]) -> String {
    r#"{"jvms": []}"#.to_owned()
}
