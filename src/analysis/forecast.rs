//! Works out which resources a JVM's growth will use up, and when.
//!
//! Warm-ups, caches and busy hours all end, and only time distinguishes them from a leak. So growth
//! is expected to continue only in proportion to how much it has risen. The forecast compares the
//! room that is left with the rise so far.

use std::time::Duration;

use super::caps::{CodeCache, DirectBuffers};
use crate::hotspot::Collector;
use crate::subject::{
    AT_CAP, FULL_OLD_GENERATION, Growth, GrowthArea, ObservedHeap, Outlook, Series, Subject,
    Thrashing, Timing,
};
pub use crate::subject::{Exhaustion, Resource};
use crate::units::{Bytes, MIB};

/// Growth is likely to go on for this share of its rise so far.
const LIKELY_REACH: f64 = 0.8;
/// A warning waits for this share while a live set may still be a cache that is filling.
const CACHE_REACH: f64 = 0.6;
/// Growth that has outlasted two daily cycles is likely to go on for this multiple of its rise.
const LONG_REACH: f64 = 2.0;
/// Growth is possible, though not likely, for this multiple of the likely distance.
const POSSIBLE_REACH: f64 = 1.75;
/// To page, the room must be at most this share of the rise: two thirds of the way are done.
const PAGING_REACH: f64 = 0.5;
/// The same while the application may be loading its data.
const LOADING_REACH: f64 = 0.25;
/// Growth that speeds up counts as up to this many times its rise.
const MOST_CREDIT: f64 = 2.0;
/// The next step may be this many times as large as the usual one.
const NEXT_STEP: f64 = 1.25;
/// The kernel kills a JVM this far below the limit, because the program's own files need room too.
const LIMIT_RESERVE: f64 = (2 * MIB) as f64;

/// For each series and resource, the most urgent forecast that any of `rises` gives. The rises of
/// one series must be in order, longest first.
pub fn forecasts(subject: &Subject, rises: &[Growth], timing: &Timing) -> Vec<Exhaustion> {
    let mut forecasts: Vec<Exhaustion> = Vec::new();
    for growth in rises {
        let latest = rises.iter().rfind(|rise| rise.series == growth.series).unwrap_or(growth);
        let rooms = [own_room(subject, growth), room_in_limit(subject, growth)];
        for room in rooms.into_iter().flatten() {
            let is_due = is_due(growth, latest, &room, timing);
            let Some(new) = forecast(subject, growth, room, is_due, timing) else { continue };
            // The longest rise comes first, and gives the steadiest estimate.
            match forecasts.iter_mut().find(|known| known.is_same_trend(&new)) {
                Some(known) if new.outlook > known.outlook => *known = new,
                Some(_) => {}
                None => forecasts.push(new),
            }
        }
    }
    forecasts
}

/// How much more a series can grow before `resource` runs out.
struct Room {
    resource: Resource,
    size: f64,
}

/// Whether the room will be gone soon, or with the next step. A long rise is slow to show that it is
/// ending, so the `latest` rise of its series must be fast enough too.
fn is_due(growth: &Growth, latest: &Growth, room: &Room, timing: &Timing) -> bool {
    let per_second = growth.per_second.min(latest.per_second);
    room.size <= per_second * timing.soon.as_secs_f64()
        || room.size + growth.unconfirmed <= NEXT_STEP * growth.step
}

fn forecast(
    subject: &Subject,
    growth: &Growth,
    room: Room,
    is_due: bool,
    timing: &Timing,
) -> Option<Exhaustion> {
    let after = Duration::try_from_secs_f64(room.size / growth.per_second).ok()?;
    let reach = likely_reach(growth, timing);
    let is_past_warm_up = growth.seen_for >= 2 * timing.warm_up;
    let credit = if is_past_warm_up { growth.acceleration.min(MOST_CREDIT) } else { 1.0 };
    let rise = growth.risen * credit;
    let is_within = |reach: f64, garbage: f64| room.size + garbage <= reach * (rise - garbage);
    let may_page = match room.resource {
        Resource::CodeCache => false,
        Resource::Direct => DirectBuffers::of(subject).is_some_and(|buffers| buffers.is_at_cap),
        _ => true,
    };
    let loading = if growth.series == Series::LIVE_SET { timing.session } else { timing.warm_up };
    let paging_reach = if subject.history.age < loading {
        LOADING_REACH
    } else if has_filled_old(subject, growth) {
        reach
    } else {
        reach.min(PAGING_REACH)
    };
    let may_be_cache = growth.series == Series::LIVE_SET && growth.seen_for < timing.cache_fill;
    let warning_reach = if may_be_cache { reach.min(CACHE_REACH) } else { reach };
    // What was promoted since the last old collection may all be garbage. A warning can wait for
    // the next one, but a page cannot, so it takes half for alive.
    let outlook = if may_page && is_due && is_within(paging_reach, growth.unconfirmed / 2.0) {
        Outlook::Soon
    } else if is_within(warning_reach, growth.unconfirmed) {
        Outlook::Likely
    } else if room.size <= POSSIBLE_REACH * reach * (rise - growth.unconfirmed) {
        Outlook::Possible
    } else {
        return None;
    };
    Some(Exhaustion { resource: room.resource, after, outlook, growth: *growth })
}

/// How much further `growth` is likely to go, as a share of its rise so far.
fn likely_reach(growth: &Growth, timing: &Timing) -> f64 {
    if growth.seen_for >= 2 * timing.day {
        return LONG_REACH;
    }
    let maturity = growth.seen_for.div_duration_f64(timing.mature);
    LIKELY_REACH * libm::cbrt(maturity.min(1.0))
}

/// Whether the live set has grown to fill the old generation. All that it has left is eden, and
/// every collection will be a full one.
fn has_filled_old(subject: &Subject, growth: &Growth) -> bool {
    let (Series::LIVE_SET, Some(heap)) = (growth.series, &subject.sample.heap) else {
        return false;
    };
    growth.peak - growth.unconfirmed >= FULL_OLD_GENERATION * heap.old_max().0 as f64
}

/// The room before a series reaches a cap of its own.
fn own_room(subject: &Subject, growth: &Growth) -> Option<Room> {
    let sample = &subject.sample;
    let (resource, cap, used) = match growth.series {
        Series::LIVE_SET => (Resource::Heap, usable_heap(sample.heap.as_ref()?), growth.peak),
        Series::Area(GrowthArea::Metaspace) => {
            let metaspace = sample.counters.metaspace?;
            let used = growth.peak.max(metaspace.committed.0 as f64);
            (Resource::Metaspace, metaspace.max?.0 as f64, used)
        }
        Series::Area(GrowthArea::Code) => {
            let CodeCache { resident, max } = CodeCache::of(subject)?;
            (Resource::CodeCache, max.0 as f64, resident.0 as f64)
        }
        Series::Native => {
            let buffers = DirectBuffers::of(subject)?;
            let cap = buffers.cap.0 as f64;
            let risen = buffers.growth?.risen;
            (Resource::Direct, cap, if buffers.is_at_cap { cap } else { risen })
        }
        Series::Tasks => (Resource::Threads, sample.tasks?.max as f64, growth.peak),
        _ => return None,
    };
    Some(Room { resource, size: (cap - used).max(0.0) })
}

/// The most that can be alive while the application still makes progress.
fn usable_heap(heap: &ObservedHeap) -> f64 {
    let (capacity, old) = (heap.capacity().0 as f64, heap.old_max().0 as f64);
    match heap.collector {
        // As the old generation fills, Parallel shrinks eden, and gives up before that is full.
        Collector::Parallel => old + (capacity - old) / 4.0,
        // `ShenandoahEvacReserve` is 5%.
        Collector::Shenandoah => 0.93 * capacity,
        _ => 0.98 * capacity,
    }
}

/// What the container can still take, with its swap.
fn free_in_limit(subject: &Subject) -> Option<f64> {
    let limit = subject.limit.as_ref()?;
    let most = limit.value.bytes()?.saturating_add(limit.swap).0 as f64;
    let swapped = subject.sample.cgroup.as_ref().and_then(|cgroup| cgroup.swap).unwrap_or_default();
    let in_use = subject.history.memory_in_use?.saturating_add(swapped).0 as f64;
    Some((most - LIMIT_RESERVE - in_use).max(0.0))
}

/// The room before the container reaches its limit. The heap's pages and the memory beside the heap
/// share what is free, until all of the heap is touched.
fn room_in_limit(subject: &Subject, growth: &Growth) -> Option<Room> {
    let (history, sample) = (&subject.history, &subject.sample);
    let free = free_in_limit(subject)?;
    let rate = |series| history.growth_of(series).map_or(0.0, |growth| growth.per_second);
    let untouched = |size: Bytes| Some(size.saturating_sub(history.peak?.heap).0 as f64);
    let max_heap = sample.memory?.max_heap;
    let committed = sample.heap.as_ref().and_then(ObservedHeap::committed).unwrap_or(max_heap);
    let free_at_peak = (free - (growth.peak - growth.latest)).max(0.0);
    let shared_with = |other| free_at_peak * growth.per_second / (growth.per_second + rate(other));
    let size = match growth.series {
        Series::LIVE_SET if free < untouched(max_heap)? => {
            free / (rate(Series::ResidentHeap) / growth.per_second).max(1.0)
        }
        // Garbage alone makes the collector use what it has committed, but no more.
        Series::ResidentHeap => {
            let size = shared_with(Series::BesideHeap);
            if size >= untouched(committed)? {
                return None;
            }
            size
        }
        Series::LIVE_SET | Series::Area(GrowthArea::Code) => return None,
        // If the heap takes most of what is free, its own forecast says so.
        _ if rate(Series::ResidentHeap) > 2.0 * growth.per_second
            && free < untouched(committed)? =>
        {
            return None;
        }
        Series::Area(_) | Series::BesideHeap => {
            shared_with(Series::ResidentHeap).max(free_at_peak - untouched(max_heap)?)
        }
        _ => return None,
    };
    // Metaspace stops at its cap.
    if let (GrowthArea::Metaspace, Some(metaspace)) = (growth.area, sample.counters.metaspace)
        && let Some(max) = metaspace.max
        && (max.saturating_sub(metaspace.committed).0 as f64) < size
    {
        return None;
    }
    Some(Room { resource: Resource::Limit, size })
}

/// The outlook of a resource that is used up, where the series cannot rise even if its leak goes on.
pub fn outlook_at_cap(subject: &Subject, resource: Resource) -> Option<Outlook> {
    let (sample, history) = (&subject.sample, &subject.history);
    let is_at_cap = match resource {
        Resource::Heap => {
            let low = history.live_set.and_then(|live_set| live_set.low).unwrap_or_default();
            history.thrashing == Some(Thrashing::FullHeap)
                || sample.heap.as_ref().is_some_and(|heap| low.0 as f64 >= usable_heap(heap))
        }
        Resource::Metaspace => {
            sample.counters.metaspace.is_some_and(|metaspace| metaspace.share_of_cap() >= AT_CAP)
                && history.thrashing.is_some()
        }
        Resource::Threads => sample.tasks.is_some_and(|tasks| tasks.left() == 0),
        Resource::Direct if DirectBuffers::of(subject)?.is_at_cap => true,
        // The JDK calls `System.gc()` before it refuses a buffer, but one call is too little to page.
        Resource::Direct => return (history.recent_system_gcs >= 1.0).then_some(Outlook::Likely),
        Resource::Limit | Resource::CodeCache => false,
    };
    is_at_cap.then_some(Outlook::Soon)
}
