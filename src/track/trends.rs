//! Feeds each poll to the floors, and has `analysis` find the growth and the forecasts in them.
//! `docs/trends.md` describes the method.

use super::alarms::Alarms;
use super::floors::{Floors, Sizes};
use super::heap::LiveSetEstimate;
use super::memory::MemoryBreakdown;
use crate::analysis::forecast::{forecasts, outlook_at_cap};
use crate::analysis::growth::{largest_step, least_rise, steady_rises};
use crate::subject::{Growth, GrowthArea, ObservedHeap, Point, Series, Subject, Timing};
use crate::units::Bytes;

#[derive(Default)]
pub struct TrendTracker {
    floors: Floors,
    /// The longest steady rise of each series that has one.
    growth: Vec<Growth>,
    alarms: Alarms,
}

impl TrendTracker {
    /// Takes in a poll, and adds the growth and the forecasts to the subject's history.
    pub fn update(
        &mut self,
        subject: &mut Subject,
        memory: Option<&MemoryBreakdown>,
        estimate: Option<&LiveSetEstimate>,
        timing: &Timing,
    ) {
        let now = subject.history.watched_for;
        let sizes = sizes(subject, memory, estimate);
        let has_closed_row = self.floors.add(now.as_secs_f32(), sizes, timing.floor.as_secs_f32());
        if let Some(estimate) = estimate {
            self.follow_live_set(estimate, timing);
        }
        if has_closed_row {
            let mut rises = Vec::new();
            self.growth.clear();
            for series in Series::followed() {
                let found = self.rises(series, subject, estimate, timing);
                self.growth.extend(found.first());
                rises.extend(found);
            }
            subject.history.growth.clone_from(&self.growth);
            let forecasts = forecasts(subject, &rises, timing);
            self.alarms.update(
                &forecasts,
                |resource| outlook_at_cap(subject, resource),
                now,
                timing,
            );
        }
        let history = &mut subject.history;
        history.growth.clone_from(&self.growth);
        history.forecasts = self.alarms.forecasts();
        for forecast in self.alarms.forecasts() {
            if history.growth_of(forecast.growth.series).is_none() {
                history.growth.push(forecast.growth);
            }
        }
    }

    /// An old collection shows what share of the promotions before it stayed alive, which corrects
    /// the live set's past. The same share is assumed of the promotions after it.
    fn follow_live_set(&mut self, estimate: &LiveSetEstimate, timing: &Timing) {
        let (Some(span), Some(low)) = (estimate.last_span, estimate.live_set.low) else { return };
        let has_collected = estimate.has_collected;
        let (low, share) = (low.0 as f32, span.share_kept() as f32);
        let (began, ended) = (span.began.as_secs_f32(), estimate.collected_at.as_secs_f32());
        if has_collected && span.began < timing.warm_up && share < 0.5 {
            // What is alive after a first span of mostly garbage may all be from the warm-up.
            self.floors.estimate_live_set(began, |_, retained| retained.min(low));
        } else if has_collected && !span.has_ended_in_a_jump() {
            // The garbage may have come with the live data, or evenly over time. Taking the lower
            // result keeps it from turning one step into a slope.
            let base = span.least.0 as f32;
            let garbage = span.peak.saturating_sub(span.left).0 as f32;
            self.floors.estimate_live_set(began, |seconds, retained| {
                let with_data = base + share * (retained - base);
                let evenly = retained - garbage * (seconds - began) / (ended - began);
                with_data.min(evenly).max(base).min(retained)
            });
        }
        self.floors
            .estimate_live_set(ended, |_, retained| retained.min(low + share * (retained - low)));
    }

    /// The steady rises of `series` that end now, longest first.
    fn rises(
        &mut self,
        series: Series,
        subject: &Subject,
        estimate: Option<&LiveSetEstimate>,
        timing: &Timing,
    ) -> Vec<Growth> {
        let points = self.floors.points(series);
        self.floors.record_step(series, largest_step(&points, timing));
        let now = subject.history.watched_for.as_secs_f32();
        let least = least_rise(series, subject);
        let mut rises = steady_rises(series, &points, now, least, timing);
        for rise in &mut rises {
            self.name_area(rise, subject);
            if let (Series::LIVE_SET, Some(estimate)) = (series, estimate) {
                let last_quarter = now - rise.seen_for.as_secs_f32() / 4.0;
                let confirmed = confirmed_peak(&points, last_quarter, estimate);
                rise.unconfirmed = (rise.peak - f64::from(confirmed)).max(0.0);
            }
        }
        rises.retain(|rise| rise.risen - rise.unconfirmed >= f64::from(least));
        rises
    }

    /// Finds the area in which most of `growth` lies.
    fn name_area(&self, growth: &mut Growth, subject: &Subject) {
        let now = subject.history.watched_for.as_secs_f32();
        let seen_for = growth.seen_for.as_secs_f32();
        let (mut total, mut most) = (0.0, 0.0);
        for area in growth.series.areas() {
            let risen = self.rise_since(Series::Area(area), now - seen_for);
            total += risen;
            if risen > most {
                most = risen;
                growth.area = area;
            }
        }
        if total > 0.0 {
            growth.share_of_area = f64::from(most / total);
        }
        if growth.area != GrowthArea::Malloc {
            return;
        }
        // A leak enlarges the arenas that it is in. In contrast, freed memory that glibc retains
        // fills one arena after another, each up to the peak that its threads once used.
        let risen = |series| self.rise_since(series, now - seen_for / 2.0);
        let (smaller, typical) = (risen(Series::SmallerArenas), risen(Series::TypicalArena));
        let arenas = subject.sample.arenas();
        growth.is_in_more_arenas = smaller >= risen(Series::Area(GrowthArea::Malloc)) / 2.0
            && 3.0 * typical / (arenas.typical.0 as f32) < smaller / arenas.beyond_two.0 as f32;
    }

    /// The area that rose most, steadily or not. The first quarter of the JVM's life is left out as
    /// start-up. The heap is measured by its resident pages.
    pub fn largest_rise(&self) -> Option<(GrowthArea, Bytes)> {
        let life = self.floors.points(Series::ResidentHeap).last()?.seconds;
        let rises = GrowthArea::ALL.into_iter().map(|area| {
            let series =
                if area == GrowthArea::Heap { Series::ResidentHeap } else { Series::Area(area) };
            (area, Bytes(self.rise_since(series, life / 4.0) as u64))
        });
        rises.max_by_key(|(_, rise)| *rise)
    }

    fn rise_since(&self, series: Series, seconds: f32) -> f32 {
        let points = self.floors.points(series);
        let first = points.iter().find(|point| point.seconds >= seconds);
        first.zip(points.last()).map_or(0.0, |(first, last)| (last.low - first.low).max(0.0))
    }
}

/// The most that old collections have shown to be alive since `seconds`. Where their results include
/// garbage, only the latest counts.
fn confirmed_peak(points: &[Point], seconds: f32, estimate: &LiveSetEstimate) -> f32 {
    let mut peak = estimate.live_set.low.unwrap_or_default().0 as f32;
    let collected = seconds..estimate.collected_at.as_secs_f32();
    for point in points {
        if estimate.live_set.is_low_exact && collected.contains(&point.seconds) {
            peak = peak.max(point.high);
        }
    }
    peak
}

/// The size of each series at this poll.
fn sizes(
    subject: &Subject,
    memory: Option<&MemoryBreakdown>,
    estimate: Option<&LiveSetEstimate>,
) -> Sizes {
    let sample = &subject.sample;
    let mut sizes = [f32::NAN; Series::COUNT];
    let mut set = |series: Series, size: Bytes| sizes[series.index()] = size.0 as f32;
    if let Some(estimate) = estimate {
        set(Series::Retained, estimate.retained);
    }
    if let Some(tasks) = sample.tasks {
        set(Series::Tasks, Bytes(tasks.count));
    }
    let mut metaspace = Bytes(0);
    if let Some(known) = sample.counters.metaspace {
        metaspace = known.committed;
        set(Series::Area(GrowthArea::Metaspace), metaspace);
    }
    let Some(MemoryBreakdown { areas, rest, .. }) = memory else { return sizes };

    // Count only the swap that exceeds the heap's committed but non-resident memory, because the
    // rest may be swapped-out heap.
    let committed = sample.heap.as_ref().and_then(ObservedHeap::committed).unwrap_or(areas.heap);
    let swap = sample.cgroup.as_ref().and_then(|cgroup| cgroup.swap).unwrap_or_default();
    let swapped = swap.saturating_sub(committed.saturating_sub(areas.heap));
    let without_metaspace = |other: Bytes| other.saturating_add(swapped).saturating_sub(metaspace);
    // What has come since `smaps` was last read belongs to no area yet, but counts in the sums.
    let smaps = sample.memory.and_then(|memory| memory.smaps);
    let other = smaps.map_or(areas.other, |smaps| smaps.resident.other);
    let native = areas.malloc.saturating_add(without_metaspace(areas.other));
    set(Series::Area(GrowthArea::Other), without_metaspace(other));
    set(Series::Area(GrowthArea::Stacks), areas.stacks);
    set(Series::Area(GrowthArea::Code), areas.code);
    set(Series::Area(GrowthArea::Malloc), areas.malloc);
    set(Series::Native, native);
    set(Series::ResidentHeap, areas.heap);
    set(Series::TypicalArena, sample.arenas().typical);
    set(Series::SmallerArenas, sample.arenas().beyond_two);
    let mut beside_heap = native.saturating_add(areas.stacks).saturating_add(metaspace);
    if subject.owns_cgroup() {
        for (area, size) in [
            (GrowthArea::Tmpfs, rest.tmpfs),
            (GrowthArea::OtherProcesses, rest.other_processes),
            (GrowthArea::Kernel, rest.kernel),
        ] {
            set(Series::Area(area), size);
            beside_heap = beside_heap.saturating_add(size);
        }
    }
    set(Series::BesideHeap, beside_heap);
    sizes
}
