//! Reads running JVMs from outside: `/proc`, their cgroups and their perf counters.

use std::path::PathBuf;
use std::time::Duration;

use crate::facts::Poll;
use crate::jvm::Jdk;
use crate::units::Size;

/// What to watch, and what to fall back on where it cannot be read.
#[derive(Clone, Debug)]
pub struct WatchOptions {
    pub procfs: PathBuf,
    /// Empty: every JVM in sight.
    pub pids: Vec<i32>,
    pub node: bool,
    /// Replaces the `jvm` label.
    pub name: Option<String>,
    /// Used only where the version cannot be read.
    pub jdk: Option<Jdk>,
    /// Used only where the cgroup cannot be read.
    pub memory_limit: Option<Size>,
    pub cpu_limit: Option<f64>,
    /// The share of one core that reading `smaps` may take. Zero: never read it.
    pub smaps_budget: f64,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot list processes in {}: {source}", path.display())]
pub struct WatchError {
    path: PathBuf,
    source: std::io::Error,
}

pub struct Watcher {}

impl Watcher {
    pub fn new(_options: WatchOptions) -> Result<Self, WatchError> {
        Ok(Self {})
    }

    /// Blocks for about `deadline` at most. A JVM whose read hangs keeps its last values.
    pub fn poll(&mut self, _deadline: Duration) -> Poll {
        Poll::default()
    }
}
