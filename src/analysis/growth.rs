//! Finds the steady rises in the history of one series.
//!
//! Every window that ends now is cut into quarters. It is a steady rise if both the troughs and the
//! peaks gain in the first, in the last, and in one of the others. So a step or two, a sawtooth and
//! a daily cycle do not count, but a leak under any of them does.

use std::time::Duration;

use crate::hotspot::Collector;
use crate::subject::{Growth, GrowthArea, Point, Series, Subject, Timing};
use crate::units::MIB;

/// A smaller rise is not growth. `smaps` is read again only after a change of this size.
const LEAST_RISE: f32 = (4 * MIB) as f32;
/// Each window that is tested is at least this many times as long as the next.
const WIDENING: f32 = 1.15;
/// A quarter gains if it keeps this share of the median pace.
const LEAST_PACE: f32 = 0.25;
/// A rise is levelling off if its last quarter has less than this share of the slowest other's pace.
const LEVELLING_OFF: f32 = 0.7;
/// The last quarter counts as at most this many times as fast as the two before it.
const MOST_ACCELERATION: f32 = 2.5;
/// A step is at least this many times what an even rise adds in the same time.
const LEAST_STEP: f32 = 1.5;

/// The steady rises that end `now`, longest first. A rise below `least` is left out.
pub fn steady_rises(
    series: Series,
    points: &[Point],
    now: f32,
    least: f32,
    timing: &Timing,
) -> Vec<Growth> {
    let mut rises = Vec::new();
    let shortest = timing.shortest_trend.as_secs_f32();
    if points.last().is_none_or(|last| now - last.seconds > shortest) {
        return rises;
    }
    let highest = highest(points);
    let mut longest_left = f32::INFINITY;
    for (start, first) in points.iter().enumerate() {
        let length = now - first.seconds;
        // Most series are flat, and this is the cheapest way to see it.
        if highest - first.low < least || length > longest_left || length < shortest {
            continue;
        }
        longest_left = length / WIDENING;
        let (earlier, window) = points.split_at(start);
        if let Some(rise) = steady_rise(series, earlier, window, now, timing)
            && rise.risen >= f64::from(least)
        {
            rises.push(rise);
        }
    }
    rises
}

struct Quarter {
    seconds: f32,
    low: f32,
    high: f32,
    step: f32,
}

fn steady_rise(
    series: Series,
    earlier: &[Point],
    window: &[Point],
    now: f32,
    timing: &Timing,
) -> Option<Growth> {
    let [first, second, third, last] = quarters(window, now)?;
    let (length, latest) = (now - window.first()?.seconds, window.last()?.low);

    // A rising series is lowest as a quarter begins, and highest as it ends.
    let first_pace = (second.low - first.low) / first.seconds;
    let second_pace = (third.low - second.low).min(second.high - first.high) / second.seconds;
    let third_pace = (last.low - third.low).min(third.high - second.high) / third.seconds;
    // An outlier that has passed was a spike.
    let in_line = third.high + MOST_ACCELERATION * third_pace.max(second_pace) * last.seconds;
    let peak = last.high.min(in_line.max(latest));
    let last_pace = (peak.min(in_line) - third.high) / last.seconds;

    let paces = [first_pace, second_pace, third_pace, last_pace];
    let mut sorted = paces;
    sorted.sort_by(f32::total_cmp);
    let median = (sorted[1] + sorted[2]) / 2.0;
    let gains = |pace: f32| pace > 0.0 && pace >= LEAST_PACE * median;
    // A leak that follows the traffic may pause in one of the middle quarters.
    let is_steady = gains(first_pace)
        && gains(second_pace.max(third_pace))
        && gains(last_pace)
        && sorted[0] >= -LEAST_PACE * median;
    if !is_steady || last_pace < LEVELLING_OFF * first_pace.min(second_pace).min(third_pace) {
        return None;
    }

    let whole_rise = (median * length).min(peak - first.low);
    // What only brings the series back to an earlier level is not growth.
    let risen = whole_rise.min(peak - usual_peak(earlier));
    let acceleration = if paces.is_sorted() { last_pace / median } else { 1.0 };
    let per_second = acceleration * median * risen / whole_rise;
    let mut steps = [second.step, third.step, last.step];
    steps.sort_by(f32::total_cmp);
    let step = steps[1].min(risen / 2.0);
    let is_in_steps = step >= LEAST_STEP * per_second * timing.step.as_secs_f32();
    Some(Growth {
        series,
        area: series.areas().next()?,
        share_of_area: 1.0,
        is_in_more_arenas: false,
        per_second: f64::from(per_second),
        acceleration: f64::from(acceleration),
        seen_for: Duration::try_from_secs_f32(length).ok()?,
        risen: f64::from(risen),
        step: if is_in_steps { f64::from(step) } else { 0.0 },
        peak: f64::from(peak),
        latest: f64::from(latest),
        unconfirmed: 0.0,
    })
}

/// `None` if the window has too few points.
fn quarters(window: &[Point], now: f32) -> Option<[Quarter; 4]> {
    let start = window.first()?.seconds;
    let mut rest = window;
    let mut quarters = Vec::with_capacity(4);
    for number in 1..=4 {
        let ideal_end = start + (now - start) * number as f32 / 4.0;
        let end_of = |count: usize| rest.get(count).map_or(now, |next| next.seconds);
        let distance = |count: &usize| (end_of(*count) - ideal_end).abs();
        let count = (1..=rest.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let points = &rest[..count];
        quarters.push(Quarter {
            seconds: end_of(count) - points[0].seconds,
            low: points.iter().map(|point| point.low).fold(f32::INFINITY, f32::min),
            high: highest(points),
            step: points.iter().map(|point| point.step).fold(0.0, f32::max),
        });
        rest = &rest[count..];
    }
    quarters.try_into().ok()
}

fn highest(points: &[Point]) -> f32 {
    points.iter().map(|point| point.high).fold(0.0, f32::max)
}

/// The highest level that the series has reached more than once, or for long. So one spike does not
/// hide a later leak.
fn usual_peak(points: &[Point]) -> f32 {
    let top = highest(points);
    let Some(index) = points.iter().position(|point| point.high == top) else { return 0.0 };
    // A spike may lie across two or three points.
    let before = &points[..index.saturating_sub(2)];
    let after = points.get(index + 3..).unwrap_or_default();
    highest(before).max(highest(after))
}

/// How far the latest point is above all that are older by more than [`Timing::step`].
pub fn largest_step(points: &[Point], timing: &Timing) -> f32 {
    let Some(latest) = points.last() else { return 0.0 };
    let since = latest.seconds - timing.step.as_secs_f32();
    match &points[..points.partition_point(|point| point.seconds <= since)] {
        [] => 0.0,
        older => (latest.low - highest(older)).max(0.0),
    }
}

/// A smaller rise of `series` may be noise.
pub fn least_rise(series: Series, subject: &Subject) -> f32 {
    let (sample, history) = (&subject.sample, &subject.history);
    let (whole, share) = match (series, &sample.heap) {
        (Series::Tasks, _) => {
            return sample.tasks.map_or(0, |tasks| tasks.count / 20).max(8) as f32;
        }
        // G1 leaves garbage where it is until that is 5% of the heap (`G1HeapWastePercent`).
        (Series::LIVE_SET, Some(heap)) if heap.collector == Collector::G1 => (heap.max, 0.06),
        (Series::LIVE_SET, Some(heap)) => (heap.max, 0.03),
        (Series::Area(GrowthArea::Metaspace), _) => (history.peaks.metaspace, 0.05),
        _ => (history.memory_in_use.unwrap_or_default(), 0.02),
    };
    LEAST_RISE.max(whole.0 as f32 * share)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The longest steady rise of an hour of `shape`, which takes the minute.
    fn rise(shape: impl Fn(f32) -> f32) -> Option<Growth> {
        let point = |minute: f32| {
            let size = shape(minute);
            Point { seconds: minute * 60.0, low: size, high: size, step: 0.0 }
        };
        let points: Vec<_> = (0..60).map(|minute| point(minute as f32)).collect();
        let timing = Timing::new(Duration::MAX, 1);
        steady_rises(Series::Tasks, &points, 3600.0, 20.0, &timing).first().copied()
    }

    #[test]
    fn a_leak_is_found_under_a_sawtooth_in_steps_and_after_a_spike() {
        let shapes: [fn(f32) -> f32; 3] = [
            |minute| 2.0 * minute + 30.0 * (minute % 5.0),
            |minute| 10.0 * (minute / 5.0).floor(),
            |minute| if minute == 3.0 { 900.0 } else { 2.0 * minute },
        ];
        for shape in shapes {
            let per_minute = rise(shape).unwrap().per_second * 60.0;
            assert!((1.8..2.3).contains(&per_minute), "{per_minute}");
        }
    }

    #[test]
    fn a_step_a_plateau_a_sawtooth_and_a_second_wave_are_no_growth() {
        assert_eq!(rise(|minute| 100.0 * (minute / 40.0).floor()), None);
        assert_eq!(rise(|minute| 10.0 * minute.min(45.0)), None);
        assert_eq!(rise(|minute| 30.0 * (minute % 10.0)), None);
        assert_eq!(rise(|minute| 10.0 * ((minute + 20.0) % 40.0 - 20.0).abs().min(16.0)), None);
    }

    #[test]
    fn a_leak_that_speeds_up_is_forecast_at_its_latest_pace_and_told_at_its_average() {
        let growth = rise(|minute| minute * minute / 10.0).unwrap();
        assert!((9.0..12.0).contains(&(growth.per_second * 60.0)), "{growth:?}");
        assert!(growth.sentence().contains("for 60 minutes, by 3"), "{}", growth.sentence());
    }
}
