//! Reading running JVMs: real ones, and a made-up `/proc` for the faults.

mod cgroup_v2;
mod cgroups;
mod containers;
mod exits;
mod faults;
mod files;
mod fixture;
mod launchers;
mod rights;

use std::io::Write;

use crate::support::{Exporter, Jvm, Scrape};

impl Scrape {
    /// The sources of the JVM with this label that cannot be read, in order.
    fn down(&self, jvm: &str) -> Vec<&'static str> {
        let is_down = |source: &&str| {
            self.value("source_up", &[&label(jvm), &format!("source=\"{source}\"")]) == Some(0.0)
        };
        ["cgroup", "environment", "options", "perfdata", "version"]
            .into_iter()
            .filter(is_down)
            .collect()
    }

    fn of(&self, jvm: &str, name: &str) -> Option<u64> {
        self.value(name, &[&label(jvm)]).map(|value| value as u64)
    }

    fn has(&self, jvm: &str) -> bool {
        self.of(jvm, "jvm_info").is_some()
    }

    /// The OOM kills and the other exits of the series that have `label`.
    fn exits(&self, label: &str) -> [f64; 2] {
        ["oom_kill", "other"].map(|cause| {
            let value = self.value("jvm_exits_total", &[label, &format!("cause=\"{cause}\"")]);
            value.unwrap_or_else(|| panic!("no exits of {label} in\n{}", self.0))
        })
    }
}

impl Exporter {
    /// The first scrape with this many JVMs. On a busy machine the first poll may miss some.
    #[track_caller]
    fn seeing(&self, jvms: usize) -> Scrape {
        self.scrape_when("the JVMs", |scrape| scrape.value("jvms", &[]) == Some(jvms as f64))
    }

    /// A scrape of a poll that began after this call.
    fn next_poll(&self) -> Scrape {
        (0..2).fold(self.scrape(), |last, _| {
            let time = |scrape: &Scrape| scrape.value("last_poll_timestamp_seconds", &[]);
            self.scrape_when("another poll", |scrape| time(scrape) != time(&last))
        })
    }
}

fn label(jvm: &str) -> String {
    format!("jvm=\"{jvm}\"")
}

/// Gives a line to a program that does not answer it.
fn nudge(jvm: &mut Jvm) {
    writeln!(jvm.process.0.stdin.as_mut().unwrap()).unwrap();
}
