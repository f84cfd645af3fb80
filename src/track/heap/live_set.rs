//! Estimates the live set as an interval.
//!
//! Only a collection of the old generation shows what is alive, and the last one may be hours old.
//! What it left is the low end. The high end adds what has been promoted since, minus the garbage
//! expected among it. Garbage is expected to be promoted at the same rate as before that
//! collection.

use std::time::Duration;

use super::collections::Collections;
use super::events::{HeapEvents, HeapPoll, most_in_eden};
use crate::subject::LiveSet;
use crate::track::recent::Recent;
use crate::units::Bytes;

/// During this many first collections, the application may still be loading its long-lived data.
const EARLY_COLLECTIONS: u64 = 20;
/// It has finished loading once a collection leaves at most this multiple of what the last one did.
const SETTLED: f64 = 1.1;

#[derive(Default)]
pub struct LiveSetTracker {
    /// What the heap retained at the last poll.
    last: Option<Bytes>,
    /// When the last old collection ended, or else when the JVM was first seen, and the least that
    /// has been retained since.
    collected_at: Duration,
    least: Bytes,
    /// `None` until the first old collection.
    last_span: Option<Span>,
    has_settled: bool,
    /// The most long-lived data that may be in eden, waiting for its first collection.
    loading: Bytes,
    /// The least that has been retained since the warm-up ended, if no old collection has followed.
    loaded: Option<Bytes>,
    highs: Recent,
    sizes: Recent,
}

/// The time from one old collection to the next. The first span begins with the first poll.
#[derive(Clone, Copy)]
pub struct Span {
    pub began: Duration,
    /// The least and the most that was retained in it.
    pub least: Bytes,
    pub peak: Bytes,
    /// What the collection at its end left.
    pub left: Bytes,
}

impl Span {
    /// The share of what was promoted that stayed alive.
    pub fn share_kept(&self) -> f64 {
        let promoted = self.peak.max(self.left).saturating_sub(self.least);
        self.left.saturating_sub(self.least).share_of(promoted)
    }

    /// Whether so much came at the last moment that the collection says nothing of the time before.
    pub fn has_ended_in_a_jump(&self) -> bool {
        self.left.saturating_sub(self.peak).0 > self.peak.saturating_sub(self.least).0 / 2
    }
}

/// What is known of the live set after one poll.
#[derive(Clone, Copy)]
pub struct LiveSetEstimate {
    pub live_set: LiveSet,
    /// The best single estimate. It lies within the interval.
    pub likeliest: Bytes,
    /// What the latest collection left, with all its garbage.
    pub retained: Bytes,
    /// The least of that in the last minutes.
    pub retained_lately: Bytes,
    /// What the application loaded after its last old collection, which ran during its warm-up.
    pub loaded: Option<Bytes>,
    pub collected_at: Duration,
    /// Whether this poll is the first to know of that collection.
    pub has_collected: bool,
    /// The span that the last old collection ended.
    pub last_span: Option<Span>,
}

impl LiveSetTracker {
    pub fn update(&mut self, poll: &HeapPoll<'_>, events: HeapEvents) -> LiveSetEstimate {
        let (retained, now, timing) = (events.retained, poll.now, poll.timing);
        let before = self.last.replace(retained);
        if before.is_none() {
            self.collected_at = now;
            self.least = retained;
        }
        if let Some(collection) = events.old_collection {
            let (peak, left) = (collection.peak_before, collection.left);
            self.last_span = Some(Span { began: self.collected_at, least: self.least, peak, left });
            self.collected_at = collection.at;
            self.least = left;
            self.loaded = None;
        }
        self.least = self.least.min(retained);
        self.follow_warm_up(poll, retained, before);

        let likeliest = retained.saturating_sub(self.expected_garbage(now)).max(self.least);
        let bound = likeliest.saturating_add(events.floating);
        let lowest_bound = self.highs.range(bound, now, timing.floor).lowest;
        let high = if events.is_noisy && self.loading == Bytes(0) {
            lowest_bound.max(self.least)
        } else {
            bound.saturating_add(self.loading)
        };
        let low = self.last_span.map(|_| self.least);
        LiveSetEstimate {
            live_set: LiveSet { low, high, is_low_exact: poll.heap.pools.len() > 1 },
            likeliest: likeliest.min(high),
            retained,
            retained_lately: self.sizes.range(retained, now, timing.peak_period).lowest,
            loaded: self.loaded,
            collected_at: self.collected_at,
            has_collected: events.old_collection.is_some(),
            last_span: self.last_span,
        }
    }

    /// While an application loads its data, collections show too little of what it will keep.
    fn follow_warm_up(&mut self, poll: &HeapPoll<'_>, retained: Bytes, before: Option<Bytes>) {
        if poll.new.total() > 0 {
            self.has_settled = before.is_some_and(|before| retained.share_of(before) <= SETTLED);
            self.loading = Bytes(0);
        }
        if poll.now < poll.timing.warm_up {
            let is_early = Collections::since_start(poll.counters).total() < EARLY_COLLECTIONS;
            if is_early && !self.has_settled {
                self.loading = most_in_eden(poll);
            }
        } else if self.last_span.is_some() && self.collected_at < poll.timing.warm_up / 2 {
            self.loaded = Some(self.loaded.unwrap_or(retained).min(retained));
        }
    }

    /// The garbage that has been promoted since the last old collection, assuming the same rate as
    /// before that collection. The result is capped at twice the garbage of the previous span,
    /// because beyond that the application's behaviour has changed.
    fn expected_garbage(&self, now: Duration) -> Bytes {
        let Some(span) = self.last_span else { return Bytes(0) };
        let promoted = span.peak.max(span.left).saturating_sub(span.least);
        // Any change of the live set is subtracted, even a fall: a live set that fell is not
        // steady, and may rise again as fast.
        let garbage = promoted.0.saturating_sub(self.least.0.abs_diff(span.least.0));
        let progress = (now - self.collected_at).div_duration_f64(self.collected_at - span.began);
        Bytes((garbage as f64 * progress.min(2.0)) as u64)
    }
}
