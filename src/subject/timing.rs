//! The periods and delays used to track a running JVM.

use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// A size is taken at its lowest over this time, which hides short-lived garbage and buffers.
    pub floor: Duration,
    /// The share of time that goes to collections is measured over periods of this length.
    pub gc_period: Duration,
    /// Allocation and calls of `System.gc()` are measured over this time.
    pub rate_period: Duration,
    /// A rise must last this long to count as growth.
    pub shortest_trend: Duration,
    /// A peak of memory counts as recent, and a rise of the heap as one burst, for between one and
    /// two periods of this length.
    pub peak_period: Duration,
    /// An application may load its data for this long after it starts.
    pub warm_up: Duration,
    /// The default session timeout of servlet containers. A new JVM's sessions pile up for this long.
    pub session: Duration,
    /// A rise within this time counts as one step.
    pub step: Duration,
    /// `will-run-out-soon` looks this far ahead. A leak that speeds up may take only half as long.
    pub soon: Duration,
    /// Growth that is younger is discounted.
    pub mature: Duration,
    /// Caches and sessions commonly stop growing within this time.
    pub cache_fill: Duration,
    /// A page outlasts its growth by at most this long.
    pub page_hold: Duration,
    pub day: Duration,
    /// A JVM that may be a probe or a tool is reported from this age.
    pub long_lived: Duration,
    /// The log says that a finding is over once it has been gone for this long.
    pub log_delay: Duration,
    pub advice_after: Duration,
}

impl Timing {
    /// Every duration is divided by `time_scale`, so that tests can run faster.
    pub fn new(advice_after: Duration, time_scale: u32) -> Self {
        let seconds = |count| Duration::from_secs(count) / time_scale;
        Self {
            floor: seconds(30),
            gc_period: seconds(20),
            rate_period: seconds(60),
            shortest_trend: seconds(4 * 60),
            peak_period: seconds(5 * 60),
            warm_up: seconds(10 * 60),
            session: seconds(30 * 60),
            step: seconds(450),
            soon: seconds(12 * 60),
            mature: seconds(15 * 60),
            cache_fill: seconds(2 * 3600),
            page_hold: seconds(15 * 60),
            day: seconds(24 * 3600),
            // A probe runs no faster in a test, so this is never scaled below ten seconds.
            long_lived: seconds(30).max(Duration::from_secs(10)),
            log_delay: seconds(10),
            advice_after: advice_after / time_scale,
        }
    }
}
