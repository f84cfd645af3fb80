//! The figures from HotSpot's perf counters, other than the heap's sizes.

use std::time::Duration;

use crate::units::Bytes;

/// From this share of its cap, a resource is short even if nothing is growing.
pub const NEAR_CAP: f64 = 0.9;
/// From this share of its cap, a resource is assumed to have been used up.
pub const AT_CAP: f64 = 0.97;
/// If the old generation is fuller than this, a full collection may leave live objects in eden.
pub const FULL_OLD_GENERATION: f64 = 0.95;

/// A figure is `None` where this JVM has no counter for it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PerfCounters {
    pub young: Option<GcTotals>,
    pub old: Option<GcTotals>,
    pub full: Option<GcTotals>,
    /// Some JDKs fill in these counters only at their first collection.
    pub metaspace: Option<Metaspace>,
    /// Java threads only, without the JVM's own.
    pub threads: Option<u64>,
    pub classes_loaded: Option<u64>,
    /// The collection that is running, or else the last one.
    pub latest_gc: Option<LatestGc>,
    /// Shenandoah has one counter for its pauses and its concurrent phases. It shows that a cycle
    /// has run, but gives neither a number of collections nor a pause time.
    pub shenandoah_phases: Option<u64>,
    /// What the application allocated between the last two collections.
    pub allocated_between_gcs: Option<Bytes>,
}

impl PerfCounters {
    /// The kinds of collection that this JVM's counters tell apart.
    pub fn collections(&self) -> impl Iterator<Item = (GcKind, GcTotals)> + use<> {
        [(GcKind::Young, self.young), (GcKind::Old, self.old), (GcKind::Full, self.full)]
            .into_iter()
            .filter_map(|(kind, totals)| Some((kind, totals?)))
    }

    /// About how many cycles ZGC or Shenandoah has run. Their counters count pauses or phases, so
    /// this divides by the usual number of those in one cycle.
    pub fn cycles(&self) -> u64 {
        let count = |totals: Option<GcTotals>| totals.map_or(0, |totals| totals.count);
        match (self.shenandoah_phases, self.young) {
            (Some(phases), _) => phases / 10,
            // A major collection of generational ZGC covers both generations.
            (None, Some(young)) => young.count / 3 + count(self.old) / 5,
            (None, None) => count(self.old) / 3,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GcKind {
    Young,
    /// A concurrent cycle that covers the old generation. Before JDK 11, CMS counts its full
    /// collections here too.
    Old,
    /// A collection of the whole heap that stops the application.
    Full,
}

impl GcKind {
    /// The `kind` label.
    pub fn id(self) -> &'static str {
        match self {
            Self::Young => "young",
            Self::Old => "old",
            Self::Full => "full",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LatestGc {
    pub kind: GcKind,
    pub cause: GcCause,
    pub is_running: bool,
}

impl LatestGc {
    pub fn is_running_full(self) -> bool {
        self.kind == GcKind::Full && self.is_running
    }

    pub fn is_finished_full(self) -> bool {
        self.kind == GcKind::Full && !self.is_running
    }
}

/// Why a collection was started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GcCause {
    /// A thread had to wait because the heap had no room. That is routine for a young collection.
    AllocationFailure,
    /// G1 had to find room for an object of half a region or more.
    Humongous,
    /// HotSpot's last attempt to free metaspace before it throws an OutOfMemoryError.
    MetaspaceFailure,
    /// `System.gc()`.
    Explicit,
    Other,
}

/// The collections of one kind since the JVM started. Like `jstat`, it counts each pause of a
/// concurrent cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GcTotals {
    pub count: u64,
    /// How long they stopped the application.
    pub pause: Duration,
}

impl GcTotals {
    /// Zero if there were no collections.
    pub fn mean_pause(&self) -> Duration {
        self.pause / u32::try_from(self.count.max(1)).unwrap_or(u32::MAX)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metaspace {
    pub used: Bytes,
    pub committed: Bytes,
    /// `MaxMetaspaceSize`, which caps `committed`. `None` if it is not set.
    pub max: Option<Bytes>,
}

impl Metaspace {
    /// Committed metaspace as a fraction of `MaxMetaspaceSize`, or zero if that is not set.
    pub fn share_of_cap(&self) -> f64 {
        self.max.map_or(0.0, |max| self.committed.share_of(max))
    }

    /// Whether nine tenths of `MaxMetaspaceSize` are committed.
    pub fn is_near_cap(&self) -> bool {
        self.share_of_cap() >= NEAR_CAP
    }
}
