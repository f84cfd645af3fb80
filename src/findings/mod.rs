//! The catalogue of things worth telling a person about a JVM.

use crate::jvm::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Info,
    Warning,
    Error,
}

impl Severity {
    pub fn id(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub id: &'static str,
    pub severity: Severity,
    pub message: String,
    pub fix: String,
    pub blame: Blame,
}

/// What to point at in a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Blame {
    Option { text: String, source: Source },
    Limit,
    Jvm,
}

/// Whether `id` names a finding.
pub fn exists(_id: &str) -> bool {
    false
}
