//! Keeps the forecasts from flapping. They are worked out afresh every half minute, and pass through
//! a latch with a time to turn on and a time to turn off.

use std::time::Duration;

use crate::subject::{Exhaustion, Outlook, Resource, Timing};

/// A warning outlasts its evidence by this share of the time that the growth had lasted, because a
/// leak that follows the traffic pauses.
const PATIENCE: f64 = 0.2;
/// A page stays on while its forecast is likely, and within this multiple of [`Timing::soon`].
const STILL_NEAR: u32 = 5;

#[derive(Default)]
struct Latch {
    is_on: bool,
    /// Since when the condition has differed from `is_on`.
    differs_since: Option<Duration>,
}

impl Latch {
    fn update(&mut self, condition: bool, now: Duration, on_after: Duration, off_after: Duration) {
        if condition == self.is_on {
            self.differs_since = None;
            return;
        }
        let delay = if condition { on_after } else { off_after };
        if now - *self.differs_since.get_or_insert(now) >= delay {
            *self = Self { is_on: condition, differs_since: None };
        }
    }
}

/// One series on its way to one resource.
struct Alarm {
    /// The latest forecast that there was.
    forecast: Exhaustion,
    /// One for each of [`Outlook::ALL`].
    latches: [Latch; 3],
}

#[derive(Default)]
pub struct Alarms(Vec<Alarm>);

impl Alarms {
    /// Takes in the latest forecasts. An alarm that is on stays on while its resource is used up.
    pub fn update(
        &mut self,
        forecasts: &[Exhaustion],
        outlook_at_cap: impl Fn(Resource) -> Option<Outlook>,
        now: Duration,
        timing: &Timing,
    ) {
        for &forecast in forecasts {
            if !self.0.iter().any(|alarm| alarm.forecast.is_same_trend(&forecast)) {
                self.0.push(Alarm { forecast, latches: Default::default() });
            }
        }
        for alarm in &mut self.0 {
            let latest = forecasts.iter().find(|latest| latest.is_same_trend(&alarm.forecast));
            let mut outlook = latest.map(|latest| latest.outlook);
            if let Some(latest) = latest {
                alarm.forecast = *latest;
            }
            let is_paging = alarm.latches[Outlook::Soon as usize].is_on;
            let is_near = alarm.forecast.after <= STILL_NEAR * timing.soon;
            if is_paging && is_near && outlook == Some(Outlook::Likely) {
                outlook = Some(Outlook::Soon);
            }
            if alarm.latches.iter().any(|latch| latch.is_on)
                && let Some(at_cap) = outlook_at_cap(alarm.forecast.resource)
            {
                if at_cap == Outlook::Soon {
                    alarm.forecast.after = Duration::ZERO;
                }
                outlook = outlook.max(Some(at_cap));
            }
            let patience = alarm.forecast.growth.seen_for.mul_f64(PATIENCE);
            for (latch, level) in alarm.latches.iter_mut().zip(Outlook::ALL) {
                let off_after = match level {
                    Outlook::Soon => timing.page_hold.min(alarm.forecast.growth.seen_for / 2),
                    Outlook::Possible => timing.shortest_trend,
                    Outlook::Likely => patience.clamp(timing.shortest_trend, timing.day / 4),
                };
                latch.update(outlook >= Some(level), now, timing.floor / 2, off_after);
            }
        }
        let is_active = |latch: &Latch| latch.is_on || latch.differs_since.is_some();
        self.0.retain(|alarm| alarm.latches.iter().any(is_active));
    }

    /// The most urgent first.
    pub fn forecasts(&self) -> Vec<Exhaustion> {
        let mut forecasts = Vec::new();
        for alarm in &self.0 {
            if let Some(level) = alarm.latches.iter().rposition(|latch| latch.is_on) {
                forecasts.push(Exhaustion { outlook: Outlook::ALL[level], ..alarm.forecast });
            }
        }
        forecasts.sort_by_key(|forecast| (std::cmp::Reverse(forecast.outlook), forecast.after));
        forecasts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::{GrowthArea, History};

    #[test]
    fn a_page_lasts_through_a_lull_only_while_the_end_is_near() {
        let timing = Timing::new(Duration::MAX, 1);
        let mut history = History::default();
        history.add_leak(GrowthArea::Malloc);
        for (minutes_left, expected) in [(50, Outlook::Soon), (70, Outlook::Likely)] {
            let mut alarms = Alarms::default();
            for minute in 0..40 {
                let (outlook, left) =
                    if minute < 3 { (Outlook::Soon, 10) } else { (Outlook::Likely, minutes_left) };
                let after = Duration::from_mins(left);
                let forecast = Exhaustion { outlook, after, ..history.forecasts[0] };
                alarms.update(&[forecast], |_| None, Duration::from_mins(minute), &timing);
            }
            assert_eq!(alarms.forecasts()[0].outlook, expected);
        }
    }

    #[test]
    fn a_latch_ignores_a_blip_and_a_gap() {
        let mut latch = Latch::default();
        let mut states = String::new();
        for (second, condition) in (0..).zip("#..###..#.....".chars()) {
            let [now, on_after, off_after] = [second, 1, 3].map(Duration::from_secs);
            latch.update(condition == '#', now, on_after, off_after);
            states.push(if latch.is_on { '#' } else { '.' });
        }
        assert_eq!(states, "....########..");
    }
}
