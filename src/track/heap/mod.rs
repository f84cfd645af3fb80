//! Follows a JVM's heap through its perf counters.
//!
//! `events` and `full_heap` turn two polls into events: a collection left so much, an old one left
//! so much, an allocation failed. `live_set` estimates from those events what is alive.

mod allocation;
mod collections;
mod events;
mod full_heap;
mod gc_time;
mod live_set;

use std::time::Duration;

use self::allocation::{ActivityTracker, Allocated};
use self::collections::Collections;
use self::events::{Adapter, HeapPoll};
use self::full_heap::FullHeapTracker;
use self::gc_time::{GcLoadTracker, GcTime};
pub use self::live_set::LiveSetEstimate;
use self::live_set::LiveSetTracker;
use crate::hotspot::Collector;
use crate::subject::{
    GcCause, History, LifetimePeaks, PerfCounters, RanFull, Sample, Subject, Thrashing, Timing,
};

/// A struggling collector is thrashing on a full heap once the live set takes this share of the old
/// generation.
const THRASHING_LIVE_SHARE: f64 = 0.8;

#[derive(Default)]
pub struct HeapTracker {
    last_poll: Option<LastPoll>,
    full_heap: FullHeapTracker,
    adapter: Adapter,
    live_set: LiveSetTracker,
    /// `None` while the counters cannot be read, and until the first collection.
    pub estimate: Option<LiveSetEstimate>,
    gc_time: GcTime,
    gc_load: GcLoadTracker,
    allocated: Allocated,
    activity: ActivityTracker,
    peaks: LifetimePeaks,
    ran_full_at: Option<Duration>,
    system_gc_at: Option<Duration>,
    /// The calls of `System.gc()` in about the last `rate_period`.
    recent_system_gcs: f64,
    /// The share of the latest collections that G1 began for a humongous object.
    humongous_share: Option<f64>,
}

/// The last poll at which the counters could be read.
#[derive(Clone, Copy)]
struct LastPoll {
    at: Duration,
    counters: PerfCounters,
}

impl HeapTracker {
    /// Takes in `subject.sample`, and fills in the heap's part of `history`.
    pub fn update(&mut self, subject: &Subject, history: &mut History, timing: &Timing) {
        let (sample, now) = (&subject.sample, history.watched_for);
        self.take_in(subject, now, timing, false);
        if let Some(estimate) = self.estimate {
            history.live_set = Some(estimate.live_set);
            history.retained_lately = Some(estimate.retained_lately);
        }
        if sample.counters.collections().count() > 0 {
            history.gc_time_share = self.gc_time.pause_share();
        }
        history.thrashing = self.thrashing(sample);
        history.ran_full = self.ran_full(now, timing);
        history.recent_system_gcs = self.recent_system_gcs;
        history.humongous_share = self.humongous_share.unwrap_or(0.0);
        history.allocated = sample.heap.as_ref().map(|_| self.allocated.total);
        history.activity = self.activity.activity;
        history.gc_load = self.gc_load.update(sample, self.allocated.total, now);
        history.peaks = self.peaks;
    }

    /// Completes the history of a JVM that has ended. `has_last_counters` says whether its sample
    /// now has the counters that it left behind.
    pub fn finish(&mut self, subject: &mut Subject, has_last_counters: bool, timing: &Timing) {
        let now = subject.history.watched_for;
        if has_last_counters {
            self.take_in(subject, now, timing, true);
        }
        let history = &mut subject.history;
        let is_recent = |at: Duration| now - at <= timing.floor;
        history.ended_full = self.ran_full_at.is_some_and(is_recent)
            || history.thrashing == Some(Thrashing::FullHeap);
        if history.ended_full {
            self.ran_full_at = Some(now);
        }
        history.ran_full = self.ran_full(now, timing);
        history.ended_after_system_gc = self.system_gc_at.is_some_and(is_recent);
    }

    fn take_in(&mut self, subject: &Subject, now: Duration, timing: &Timing, has_ended: bool) {
        let (sample, counters) = (&subject.sample, &subject.sample.counters);
        let Some(heap) = &sample.heap else {
            self.estimate = None;
            return;
        };
        let this = LastPoll { at: now, counters: *counters };
        let earlier = self.last_poll.replace(this);
        let last = earlier.unwrap_or(this);
        let mut new = Collections::between(&last.counters, counters);
        // At the first poll, the latest collection is the only one whose result can be seen.
        if earlier.is_none() && counters.latest_gc.is_some_and(|gc| gc.is_finished_full()) {
            new.full = 1;
            new.latest = counters.latest_gc;
        }
        self.gc_time.update(heap.collector, new, now - last.at, timing);
        self.count_causes(new, now - last.at, now, timing);
        self.allocated.update(heap, &last.counters, counters);
        let classes = counters.classes_loaded.unwrap_or_default();
        self.activity.update(self.allocated.total, classes, now, timing.rate_period);
        if let Some(metaspace) = counters.metaspace {
            self.peaks.metaspace = self.peaks.metaspace.max(metaspace.committed);
        }

        let launch = subject.launches.likeliest();
        let poll = HeapPoll { heap, counters, launch, new, now, timing };
        let has_collected =
            Collections::since_start(counters).total() > 0 || heap.collector == Collector::Epsilon;
        if has_collected && new.have_left_the_heap_clean(heap.collector) {
            let events = self.adapter.events(&poll);
            self.estimate = events.map(|events| self.live_set.update(&poll, events));
        } else if let Some(estimate) = &mut self.estimate {
            estimate.has_collected = false;
        }
        if self.full_heap.has_run_full(subject, &poll, self.estimate.as_ref(), has_ended) {
            self.ran_full_at = Some(now);
        }
        let Some(estimate) = self.estimate else { return };
        let burst = estimate.retained.saturating_sub(estimate.retained_lately);
        self.peaks.live_set = self.peaks.live_set.max(estimate.live_set.low);
        self.peaks.loaded = if heap.collector == Collector::G1 { estimate.loaded } else { None };
        self.peaks.retained = self.peaks.retained.max(estimate.retained);
        self.peaks.burst = self.peaks.burst.max(burst);
    }

    fn count_causes(
        &mut self,
        new: Collections,
        elapsed: Duration,
        now: Duration,
        timing: &Timing,
    ) {
        self.recent_system_gcs *= libm::exp(-elapsed.div_duration_f64(timing.rate_period));
        let Some(latest) = new.latest else { return };
        if new.total() == 0 {
            return;
        }
        if latest.cause == GcCause::Explicit {
            self.system_gc_at = Some(now);
            self.recent_system_gcs += new.full.max(new.old / 3).max(1) as f64;
        }
        let is_humongous = f64::from(latest.cause == GcCause::Humongous);
        let share = self.humongous_share.unwrap_or(is_humongous);
        self.humongous_share = Some(share + (is_humongous - share) / 10.0);
    }

    fn thrashing(&self, sample: &Sample) -> Option<Thrashing> {
        if !self.gc_time.is_struggling && !self.gc_time.is_overwhelmed {
            return None;
        }
        let low = self.estimate.and_then(|estimate| estimate.live_set.low);
        if let (Some(low), Some(heap)) = (low, &sample.heap)
            && low.share_of(heap.old_max()) >= THRASHING_LIVE_SHARE
        {
            Some(Thrashing::FullHeap)
        } else if sample.counters.metaspace.is_some_and(|metaspace| metaspace.is_near_cap()) {
            Some(Thrashing::FullMetaspace)
        } else {
            self.gc_time.is_overwhelmed.then_some(Thrashing::SlowCollections)
        }
    }

    fn ran_full(&self, now: Duration, timing: &Timing) -> Option<RanFull> {
        let ago = now - self.ran_full_at?;
        Some(RanFull { ago, is_recent: ago < timing.day })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::predicted::PredictFlags;
    use crate::subject::{GcKind, GcTotals, LatestGc, ObservedHeap, ObservedPool};
    use crate::units::{Bytes, MIB};

    #[test]
    fn an_old_collection_is_reported_once_although_the_next_poll_falls_inside_another() {
        let mut subject = PredictFlags::default().subject(&mut |_| Ok(None));
        let size = Bytes(100 * MIB);
        let pools = [false, false, true].map(|is_old| ObservedPool {
            name: "",
            is_old,
            max: Some(size),
            committed: size,
            used: Bytes(10 * MIB),
        });
        subject.sample.heap = Some(ObservedHeap {
            collector: Collector::Serial,
            max: Bytes(300 * MIB),
            reported_max: Bytes(300 * MIB),
            pools: pools.into(),
            unpooled_used: None,
        });
        let (mut tracker, timing) = (HeapTracker::default(), Timing::new(Duration::MAX, 1));
        let mut reported = Vec::new();
        for (count, is_running) in [(1, false), (2, true), (2, false)] {
            let totals = Some(GcTotals { count, ..GcTotals::default() });
            let counters = &mut subject.sample.counters;
            counters.full = totals;
            counters.latest_gc =
                Some(LatestGc { kind: GcKind::Full, cause: GcCause::Explicit, is_running });
            let watched_for = Duration::from_secs(5 * reported.len() as u64);
            tracker.update(&subject, &mut History { watched_for, ..History::default() }, &timing);
            reported.push(tracker.estimate.unwrap().has_collected);
        }
        assert_eq!(reported, [true, false, true]);
    }
}
