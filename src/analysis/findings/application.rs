//! What the application does with its memory: leaks, and a heap that is full.

use super::phrase::{forecast, percent};
use super::{Blame, Case, Check, GROWTH_TOO_RECENT, Hit, Rule, Severity, Wording};
use crate::analysis::advice::find_leak;
use crate::analysis::forecast::Resource;
use crate::subject::{FindingId, GrowthArea, Outlook, Series, Thrashing};
use crate::units::rough_duration;

/// From this share of the old generation, the live set leaves the collector too little room.
const NEARLY_FULL: f64 = 0.85;

pub const RULES: &[Rule] = &[
    Rule {
        id: FindingId::WillRunOutSoon,
        severity: Severity::Error,
        milder: None,
        cause: "The heap, metaspace, the limit or the threads are on course to run out within about \
                12 minutes. That includes a heap that does not leak, but does not fit in the limit. \
                This is the finding to page on. See [how it is forecast](trends.md).",
        fix: "Save what shows the leak, and restart the JVM before then.",
        check: Check::Once(will_run_out_soon),
    },
    Rule {
        id: FindingId::HeapGrowing,
        severity: Severity::Warning,
        milder: GROWTH_TOO_RECENT,
        cause: "The live set rises steadily, and is on course to fill the heap. It clears when the \
                growth stops. See [how trends are found](trends.md).",
        fix: "Compare two class histograms or heap dumps to see what is kept. A larger heap only \
              gains time.",
        check: Check::Once(heap_growing),
    },
    Rule {
        id: FindingId::HeapNearlyFull,
        severity: Severity::Warning,
        milder: None,
        cause: "After collections, the application still keeps 85% or more of the old generation \
                alive. Collections become frequent, and a little more load ends in an \
                OutOfMemoryError.",
        fix: "Make the application retain less, or raise the heap and the limit together.",
        check: Check::Once(heap_nearly_full),
    },
    Rule {
        id: FindingId::HeapRanFull,
        severity: Severity::Warning,
        milder: None,
        cause: "In the last day the collector ran out of room, and the JVM went on. It probably \
                threw an OutOfMemoryError, which fails a request or ends a thread.",
        fix: "Raise the heap and the limit together, and take a heap dump to see what fills it.",
        check: Check::Once(heap_ran_full),
    },
    Rule {
        id: FindingId::GcThrashing,
        severity: Severity::Error,
        milder: None,
        cause: "The JVM spends a quarter of its time or more collecting, and frees little. It can \
                go on like that for a long time before it throws an OutOfMemoryError. Or it has \
                spent half of the last minutes collecting, whatever that frees.",
        fix: "Restart it. Then raise the heap or the metaspace cap, or find the leak.",
        check: Check::Once(gc_thrashing),
    },
    Rule {
        id: FindingId::OffHeapGrowing,
        severity: Severity::Warning,
        milder: GROWTH_TOO_RECENT,
        cause: "Memory beside the heap rises steadily, and is on course to reach the limit. The \
                kernel then kills the JVM, with no OutOfMemoryError. The finding names the area.",
        fix: "Find the leak. The finding says where to look. A smaller heap does not fix it.",
        check: Check::Once(off_heap_growing),
    },
];

fn will_run_out_soon(case: &Case<'_>) -> Option<Hit> {
    let soon = case.forecasts.first().filter(|forecast| forecast.outlook == Outlook::Soon)?;
    Some(case.hit(|| {
        let mut message = forecast(soon);
        if soon.growth.step > 0.0 && soon.after.as_secs() > 15 * 60 {
            message += " But it grows in steps, and the next one may be enough.";
        }
        let remedy = if soon.is_leak() {
            let area = soon.growth.area;
            format!(
                "Save what shows the leak, and restart the JVM before then. {}",
                find_leak(area)
            )
            .into()
        } else {
            message += " That needs no leak: the heap does not fit in the limit.";
            case.make_room()
        };
        Wording::new(Blame::Jvm, message, remedy)
    }))
}

fn heap_growing(case: &Case<'_>) -> Option<Hit> {
    let leak = case.forecasts.iter().find(|leak| leak.growth.series == Series::LIVE_SET)?;
    let hit = case.hit(|| {
        let remedy = match leak.resource {
            Resource::Heap => case.larger_heap(),
            _ => case.remedy_for_leak(leak),
        };
        Wording::new(Blame::Jvm, forecast(leak), remedy)
    });
    Some(hit.milder_unless_likely(Some(leak)))
}

fn heap_nearly_full(case: &Case<'_>) -> Option<Hit> {
    let live_set = case.subject.history.live_set?.exact_low()?;
    let old = case.figures.pools.iter().find(|pool| pool.is_old).and_then(|pool| pool.max);
    let room = old.or(case.figures.max)?;
    let is_nearly_full = live_set.share_of(room) >= NEARLY_FULL;
    if !is_nearly_full {
        return None;
    }
    Some(case.hit(|| {
        let place = if Some(room) < case.figures.max { "old generation" } else { "heap" };
        let share = if live_set > room {
            "more than".to_owned()
        } else {
            format!("{} of", percent(live_set.share_of(room)))
        };
        let message =
            format!("Collections leave {live_set} in use, which is {share} the {room} {place}.");
        Wording::new(case.blame_for_heap(), message, case.larger_heap())
    }))
}

fn heap_ran_full(case: &Case<'_>) -> Option<Hit> {
    let ago = case.subject.history.ran_full.filter(|ran_full| ran_full.is_recent)?.ago;
    // The checker's simulated restart has no observed heap, so a fix clears this finding.
    let heap = case.subject.sample.heap.as_ref()?;
    Some(case.hit(|| {
        let outcome = if heap.collector.is_concurrent() {
            "Threads had to wait for memory, and it may have thrown an OutOfMemoryError"
        } else {
            "It has probably thrown an OutOfMemoryError, or is about to"
        };
        let message = format!(
            "The collector ran out of room in the {} heap {} ago, and the JVM went on. {outcome}.",
            heap.max,
            rough_duration(ago),
        );
        Wording::new(case.blame_for_heap(), message, case.after_full_heap())
    }))
}

fn gc_thrashing(case: &Case<'_>) -> Option<Hit> {
    let history = &case.subject.history;
    let thrashing = history.thrashing?;
    Some(case.hit(|| {
        // ZGC and Shenandoah hardly pause. They make threads wait for memory instead.
        let cost = match history.gc_time_share.filter(|share| *share >= 0.1) {
            Some(share) => format!("Collections take {} of the time", percent(share)),
            None => "Threads keep waiting for collections".to_owned(),
        };
        let (why, remedy) = match thrashing {
            Thrashing::FullHeap => (" and free little, because the heap is nearly full", case.larger_heap()),
            Thrashing::FullMetaspace => {
                (" and free little, because metaspace is nearly full", case.larger_metaspace())
            }
            Thrashing::SlowCollections => (
                ", although they free memory",
                "See whether the heap is swapped out, and whether the CPU limit throttles the JVM. \
                 If neither is so, raise the heap and the limit together."
                    .into(),
            ),
        };
        Wording::new(Blame::Jvm, format!("{cost}{why}."), remedy)
    }))
}

fn off_heap_growing(case: &Case<'_>) -> Option<Hit> {
    let leak = case
        .forecasts
        .iter()
        .find(|leak| leak.resource == Resource::Limit && leak.growth.area != GrowthArea::Heap)?;
    let is_retention = leak.growth.is_in_more_arenas && case.malloc_retention().is_some();
    let hit = case.hit(|| Wording::new(Blame::Jvm, forecast(leak), case.remedy_for_leak(leak)));
    (!is_retention).then(|| hit.milder_unless_likely(Some(leak)))
}
