//! Logs what is new in a poll. A problem is told once in a JVM's life, and so is its end, so even
//! one that comes and goes cannot fill the log.

use std::collections::HashMap;

use log::{Level, debug, info, log};

use crate::facts::{Failure, Origin, Process};
use crate::findings::Severity;
use crate::present::printable;
use crate::report::{Report, Snapshot};

#[derive(Default)]
pub struct Journal {
    jvms: HashMap<i32, Jvm>,
    polls: u64,
}

struct Jvm {
    process: Process,
    /// The number of the last poll that saw it.
    seen_in: u64,
    /// The problems told so far, and whether their end is yet to be told.
    told: HashMap<Problem, bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Problem {
    Finding { id: &'static str, severity: &'static str },
    Unreadable { source: &'static str },
}

impl Journal {
    pub fn record(&mut self, snapshot: &Snapshot) {
        self.polls += 1;
        debug!("polled {} JVMs in {:?}", snapshot.reports.len(), snapshot.poll_duration);
        if self.polls == 1 && snapshot.reports.is_empty() {
            info!(
                "no JVM in sight yet; a sidecar sees one only in a shared PID namespace \
                 (shareProcessNamespace: true, or docker run --pid=container:NAME)"
            );
        }
        let live = snapshot.reports.iter().filter_map(|report| match &report.subject.origin {
            Origin::Process(process) => Some((process, report)),
            _ => None,
        });
        for (process, _) in live.clone() {
            if let Some(jvm) =
                self.jvms.get_mut(&process.pid).filter(|jvm| jvm.process.name == process.name)
            {
                jvm.seen_in = self.polls;
            }
        }
        for (_, jvm) in self.jvms.extract_if(|_, jvm| jvm.seen_in != self.polls) {
            tell(Level::Info, &jvm.process, "has ended");
        }
        for (process, report) in live {
            let jvm = self.jvms.entry(process.pid).or_insert_with(|| {
                tell(Level::Info, process, &format!("found{}", summary_of(report)));
                Jvm { process: process.clone(), seen_in: self.polls, told: HashMap::new() }
            });
            jvm.record(report);
        }
    }
}

impl Jvm {
    fn record(&mut self, report: &Report) {
        let mut problems = Vec::new();
        for input in &report.subject.inputs {
            let Some(Failure { why, cure }) = &input.failure else { continue };
            let problem = Problem::Unreadable { source: input.name };
            if !self.told.contains_key(&problem) {
                tell(
                    Level::Warn,
                    &self.process,
                    &format!("cannot read {}: {why} {cure}", input.name),
                );
            }
            problems.push(problem);
        }
        for finding in &report.findings {
            let level = match finding.severity {
                Severity::Error => Level::Error,
                Severity::Warning => Level::Warn,
                Severity::Info => continue,
            };
            let problem = Problem::Finding { id: finding.id, severity: finding.severity.id() };
            if !self.told.contains_key(&problem) {
                let news = format!("{}: {} {}", finding.id, finding.message, finding.fix);
                tell(level, &self.process, &news);
            }
            problems.push(problem);
        }
        self.tell_what_ended(&problems);
        for problem in problems {
            self.told.entry(problem).or_insert(true);
        }
    }

    fn tell_what_ended(&mut self, remaining: &[Problem]) {
        for (problem, is_open) in &mut self.told {
            if *is_open && !remaining.contains(problem) {
                *is_open = false;
                let news = match problem {
                    Problem::Finding { id, severity } => format!("the {severity} {id} is over"),
                    Problem::Unreadable { source } => format!("can read {source} now"),
                };
                tell(Level::Info, &self.process, &news);
            }
        }
    }
}

fn summary_of(report: &Report) -> String {
    let jdk = match &*report.subject.launches {
        [only] => Some(format!(", JDK {}", only.jdk)),
        _ => None,
    };
    let heap = report.figures.max.map(|max| format!(", maximum heap {max}"));
    let limit = report.figures.limit.map(|limit| format!(", memory limit {limit}"));
    [jdk, heap, limit].into_iter().flatten().collect()
}

fn tell(level: Level, process: &Process, news: &str) {
    log!(level, "{} (pid {}): {}", printable(&process.name), process.pid, printable(news));
}
