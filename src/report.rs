//! All that jvmfit has to say of one JVM. Every output is a view of this.

use std::time::{Duration, SystemTime};

use crate::facts::{Exits, Poll, Subject};
use crate::findings::Finding;

#[derive(Clone, Debug)]
pub struct Report {
    pub subject: Subject,
    /// Worst first.
    pub findings: Vec<Finding>,
}

impl Report {
    /// For a JVM that has its limit to itself.
    pub fn of(subject: Subject) -> Self {
        Self { subject, findings: Vec::new() }
    }
}

/// The result of one poll.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub reports: Vec<Report>,
    pub exits: Vec<Exits>,
    pub taken_at: SystemTime,
    pub poll_duration: Duration,
}

impl Snapshot {
    pub fn of(poll: Poll, poll_duration: Duration) -> Self {
        let reports = poll.subjects.into_iter().map(Report::of).collect();
        Self { reports, exits: poll.exits, taken_at: SystemTime::now(), poll_duration }
    }
}
