//! Turns two polls of the perf counters into what happened to the heap between them.
//!
//! Each family of collectors has its own adapter here, and `full_heap` adds the event that an
//! allocation has failed.

use std::time::Duration;

use super::collections::Collections;
use crate::hotspot::{Collector, Flag, FlagValue, Launch};
use crate::subject::{FULL_OLD_GENERATION, GcCause, ObservedHeap, PerfCounters, Timing};
use crate::track::recent::Recent;
use crate::units::Bytes;

/// ZGC counts a whole page as used while it has one live object. If the young generation's use is
/// at least this share of what was allocated between the last two collections, it is assumed to
/// include all the newest pages, which say little about what is alive.
const ALL_NEW_PAGES: f64 = 0.8;
/// G1 and CMS show what a concurrent cycle has freed only after this many young collections.
const YOUNG_COLLECTIONS_TO_FREE: u64 = 3;
/// If the heap keeps less than this share from one poll to the next, the old generation was
/// collected, whatever the counters say.
const KEPT_AFTER_CYCLE: f64 = 0.75;
/// The default of `InitiatingHeapOccupancyPercent`.
const G1_DEFAULT_IHOP: f64 = 45.0;

/// One poll of a JVM whose heap can be read.
pub struct HeapPoll<'a> {
    pub heap: &'a ObservedHeap,
    pub counters: &'a PerfCounters,
    pub launch: &'a Launch,
    /// The collections since the poll before.
    pub new: Collections,
    pub now: Duration,
    pub timing: &'a Timing,
}

#[derive(Clone, Copy)]
pub struct HeapEvents {
    /// What the latest collection left, with the garbage that only an old collection removes.
    pub retained: Bytes,
    /// What ZGC counts as used on top of `retained`. It is mostly garbage.
    pub floating: Bytes,
    /// Whether `retained` also rises with short-lived objects, which the next collection frees.
    pub is_noisy: bool,
    /// Set when a collection of the old generation has freed all that it will.
    pub old_collection: Option<OldCollection>,
}

#[derive(Clone, Copy)]
pub struct OldCollection {
    /// When the heap was at `left`. A concurrent cycle is known to have ended only some polls later.
    pub at: Duration,
    pub left: Bytes,
    /// The most that a poll saw retained between the old collection before and this one.
    pub peak_before: Bytes,
}

#[derive(Default)]
pub struct Adapter {
    /// What was retained at the last poll, and at most since the last old collection.
    last: Option<Bytes>,
    peak: Bytes,
    cycle: Option<Cycle>,
    /// The live objects that did not fit in the old generation.
    in_eden: Bytes,
    recent_eden: Recent,
    /// The least in generational ZGC's young generation since its last old collection.
    least_young: Option<ZgcYoung>,
}

/// A concurrent cycle that may still be freeing memory.
struct Cycle {
    pauses: u64,
    /// When marking ended, and the young collections since then.
    marked_at: Duration,
    young: u64,
    /// The lowest point so far.
    result: OldCollection,
}

impl Cycle {
    fn new(pauses: u64, so_far: OldCollection) -> Self {
        Self { pauses, marked_at: so_far.at, young: 0, result: so_far }
    }
}

#[derive(Clone, Copy)]
struct ZgcYoung {
    without_new_pages: Bytes,
    whole: Bytes,
}

impl Adapter {
    pub fn events(&mut self, poll: &HeapPoll<'_>) -> Option<HeapEvents> {
        let events = match poll.heap.collector {
            Collector::Serial | Collector::Parallel => self.stop_the_world(poll)?,
            Collector::G1 | Collector::Cms => self.marking(poll)?,
            Collector::Zgc | Collector::Shenandoah => self.concurrent(poll)?,
            // Epsilon never frees anything, so all that it uses is there to stay.
            Collector::Epsilon => {
                let retained = poll.heap.used()?;
                let old_collection = Some(self.full_collection(poll, retained));
                HeapEvents { retained, floating: Bytes(0), is_noisy: false, old_collection }
            }
        };
        if events.old_collection.is_some() {
            self.peak = Bytes(0);
        }
        self.peak = self.peak.max(events.retained);
        self.last = Some(events.retained);
        Some(events)
    }

    /// Serial and Parallel collect the old generation in one pause.
    fn stop_the_world(&mut self, poll: &HeapPoll<'_>) -> Option<HeapEvents> {
        let retained = self.retained_in_generations(poll)?;
        let old_collection = (poll.new.full > 0).then(|| self.full_collection(poll, retained));
        Some(HeapEvents { retained, floating: Bytes(0), is_noisy: false, old_collection })
    }

    /// G1 and CMS mark the old generation in two pauses, and free it during the next collections.
    fn marking(&mut self, poll: &HeapPoll<'_>) -> Option<HeapEvents> {
        let retained = self.retained_in_generations(poll)?;
        let is_g1 = poll.heap.collector == Collector::G1;
        let has_fallen = self.last.is_some_and(|last| retained.share_of(last) < KEPT_AFTER_CYCLE);
        let has_marked = if is_g1 {
            // JDK 8 has no counter for G1's cycles.
            poll.counters.old.is_none() && (has_fallen || is_above_ihop(poll))
        } else {
            // Before JDK 11, a full collection of CMS looks like the first pause of a cycle.
            has_fallen && poll.new.old > 0
        };
        let old_collection = if poll.new.full > 0 {
            Some(self.full_collection(poll, retained))
        } else {
            let pauses = if has_marked { 2 } else { poll.new.old };
            self.follow_cycle(poll, retained, pauses, YOUNG_COLLECTIONS_TO_FREE)
        };
        // G1 counts humongous objects as old from the start.
        Some(HeapEvents { retained, floating: Bytes(0), is_noisy: is_g1, old_collection })
    }

    /// ZGC updates its counters in its pauses, before it has freed most of the garbage. Those of
    /// Shenandoah rise with every allocation.
    fn concurrent(&mut self, poll: &HeapPoll<'_>) -> Option<HeapEvents> {
        let allocated = poll.counters.allocated_between_gcs.unwrap_or_default();
        let (retained, floating) = match &poll.heap.pools[..] {
            [young, old] => {
                let has_new_pages = young.used.share_of(allocated) >= ALL_NEW_PAGES;
                let new_pages = if has_new_pages { allocated } else { Bytes(0) };
                let aged = young.used.saturating_sub(new_pages);
                let mut least = ZgcYoung { without_new_pages: aged, whole: young.used };
                if let (Some(earlier), 0) = (self.least_young, poll.new.old) {
                    least.without_new_pages = aged.min(earlier.without_new_pages);
                    least.whole = young.used.min(earlier.whole);
                }
                self.least_young = Some(least);
                let floating = aged.max(least.whole).saturating_sub(least.without_new_pages);
                (old.used.saturating_add(least.without_new_pages), floating)
            }
            [whole] if poll.heap.collector == Collector::Zgc => {
                (whole.used.saturating_sub(allocated), allocated.min(whole.used))
            }
            _ => (poll.heap.used().or(poll.heap.unpooled_used)?, Bytes(0)),
        };
        let old_collection = self.follow_cycle(poll, retained, poll.new.old, 0);
        Some(HeapEvents { retained, floating, is_noisy: true, old_collection })
    }

    fn retained_in_generations(&mut self, poll: &HeapPoll<'_>) -> Option<Bytes> {
        let [eden, survivor, old] = &poll.heap.pools[..] else { return None };
        // A full collection leaves in eden what does not fit in the old generation. A poll also
        // sees new objects there, so use the lowest value of the latest polls.
        if poll.new.full > 0 || poll.new.old > 0 {
            let allocated = poll.counters.allocated_between_gcs.unwrap_or_default();
            let at_most = eden.used.min(eden.committed.saturating_sub(allocated));
            self.in_eden = self.recent_eden.range(at_most, poll.now, poll.timing.floor).lowest;
        }
        let has_overflowed = old.used.share_of(poll.heap.old_max()) > FULL_OLD_GENERATION;
        self.in_eden = if has_overflowed { self.in_eden.min(eden.used) } else { Bytes(0) };
        Some(old.used.saturating_add(survivor.used).saturating_add(self.in_eden))
    }

    fn full_collection(&mut self, poll: &HeapPoll<'_>, left: Bytes) -> OldCollection {
        self.cycle = None;
        OldCollection { at: poll.now, left, peak_before: self.peak }
    }

    /// Returns a cycle's result once marking has ended, `young_to_free` young collections or the next
    /// cycle have followed, and `retained` has stopped falling.
    fn follow_cycle(
        &mut self,
        poll: &HeapPoll<'_>,
        retained: Bytes,
        new_pauses: u64,
        young_to_free: u64,
    ) -> Option<OldCollection> {
        let so_far = OldCollection { at: poll.now, left: retained, peak_before: self.peak };
        if self.cycle.is_none() && new_pauses > 0 {
            self.cycle = Some(Cycle::new(0, so_far));
        }
        let cycle = self.cycle.as_mut()?;
        if retained < cycle.result.left {
            cycle.result = so_far;
        }
        if cycle.pauses < 2 {
            cycle.pauses += new_pauses.min(2);
            cycle.marked_at = poll.now;
            return None;
        }
        cycle.young = cycle.young.saturating_add(poll.new.young);
        // G1 and CMS begin a cycle only when the one before has freed all that it will.
        let has_next_begun = young_to_free > 0 && poll.new.old > 0;
        let has_freed = young_to_free == 0 || poll.new.young > 0 && cycle.young >= young_to_free;
        let has_ended = (has_freed || has_next_begun)
            && poll.now - cycle.marked_at >= poll.timing.floor
            && Some(retained) >= self.last;
        if !has_ended {
            return None;
        }
        let result = cycle.result;
        self.cycle = has_next_begun.then(|| Cycle::new(new_pauses.min(2), so_far));
        Some(result)
    }
}

/// Whether the old generation is so full that G1 on JDK 8 runs one cycle after another.
fn is_above_ihop(poll: &HeapPoll<'_>) -> bool {
    let [_, _, old] = &poll.heap.pools[..] else { return false };
    let setting = poll.launch.setting(Flag::InitiatingHeapOccupancyPercent);
    let percent = match setting.map(|setting| setting.value) {
        Some(FlagValue::Integer(percent)) => percent as f64,
        _ => G1_DEFAULT_IHOP,
    };
    old.used.share_of(poll.heap.committed().unwrap_or(poll.heap.max)) * 100.0 > percent
}

/// The most that eden may contain. From JDK 25, Serial and Parallel show eden as empty between
/// collections, so its committed size is used. After a `System.gc()` an empty eden is trusted,
/// because applications call it once they have loaded their long-lived data.
pub fn most_in_eden(poll: &HeapPoll<'_>) -> Bytes {
    let [eden, _, _] = &poll.heap.pools[..] else { return Bytes(0) };
    let is_stale = eden.used == Bytes(0)
        && poll.heap.collector != Collector::G1
        && poll.counters.latest_gc.is_none_or(|gc| gc.cause != GcCause::Explicit);
    if is_stale { eden.committed } else { eden.used }
}
