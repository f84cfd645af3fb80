//! What the tests share: the programs that they need, and ways to run and question them.

mod docker;
mod exporter;
mod java;
mod predict;
mod process;
mod scrape;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use docker::*;
pub use exporter::*;
pub use java::*;
pub use predict::*;
pub use process::*;
pub use scrape::*;

pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

/// The program under test.
pub const JVMFIT: &str = env!("CARGO_BIN_EXE_jvmfit");

/// jvmfit, with nothing from the test's own environment.
pub fn jvmfit() -> Command {
    let mut command = Command::new(JVMFIT);
    command.env_clear();
    command
}

/// A path in the checkout.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Where `tests/setup` installs.
pub fn tools() -> PathBuf {
    let default = || std::env::home_dir().unwrap().join(".cache/jvmfit-tests");
    std::env::var_os("TEST_TOOLS").map_or_else(default, PathBuf::from)
}

/// Passes `found` through. If it is `None` the test must return: this has said so, or failed in CI.
pub fn needed<T>(what: &str, found: Option<T>) -> Option<T> {
    if found.is_none() {
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        let message = format!("{test} needs {what}; `tests/run` sets up all but Docker itself");
        assert!(std::env::var("CI").as_deref() != Ok("true"), "{message}");
        // Not `eprintln!`, which the test runner would swallow.
        let _ = writeln!(std::io::stderr(), "\n*** SKIPPED: {message} ***");
    }
    found
}

/// A program on the `PATH`.
pub fn program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    needed(name, std::env::split_paths(&path).map(|dir| dir.join(name)).find(|file| file.is_file()))
}

/// Tries until there is an answer. The patience is for a loaded machine, and measures nothing.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(answer) = attempt() {
            return answer;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
