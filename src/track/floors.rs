//! Keeps every series over a JVM's whole life.
//!
//! A series is taken at its floor, which is its lowest size in 30 seconds. Older rows cover more
//! time, about a twelfth of their age, and keep the range of their floors. So a window of any length
//! that ends now has a dozen rows or more, and a month takes about 150.

use crate::subject::{Point, Series};

/// A row covers at most this share of its age.
const ROW_WIDTH: f32 = 1.0 / 12.0;

/// One value for each series. NaN means unknown, and `f32::min` and `f32::max` ignore it.
pub type Sizes = [f32; Series::COUNT];

/// Oldest first. The last row is still open.
#[derive(Default)]
pub struct Floors(Vec<Row>);

struct Row {
    /// When it begins.
    seconds: f32,
    lows: Sizes,
    highs: Sizes,
    steps: Sizes,
}

impl Row {
    fn point(&self, series: Series) -> Point {
        let index = series.index();
        let (low, high, step) = (self.lows[index], self.highs[index], self.steps[index]);
        Point { seconds: self.seconds, low, high, step }
    }
}

impl Floors {
    /// Takes in a poll, and returns whether it closed a row.
    pub fn add(&mut self, now: f32, sizes: Sizes, least_width: f32) -> bool {
        // Polls are never quite on time, and one that is a little early must not wait for the next.
        if let Some(open) = self.0.last_mut()
            && now - open.seconds < least_width * 0.95
        {
            for (low, size) in open.lows.iter_mut().zip(sizes) {
                *low = low.min(size);
            }
            open.highs = open.lows;
            return false;
        }
        let is_narrow = |three: &[Row]| {
            three[2].seconds - three[0].seconds <= (now - three[0].seconds) * ROW_WIDTH
        };
        while let Some(position) = self.0.windows(3).position(is_narrow) {
            let later = self.0.remove(position + 1);
            let row = &mut self.0[position];
            for index in 0..Series::COUNT {
                row.lows[index] = row.lows[index].min(later.lows[index]);
                row.highs[index] = row.highs[index].max(later.highs[index]);
                row.steps[index] = row.steps[index].max(later.steps[index]);
            }
        }
        self.0.reserve_exact(1);
        self.0.push(Row { seconds: now, lows: sizes, highs: sizes, steps: [0.0; Series::COUNT] });
        true
    }

    /// The closed rows in which `series` is known.
    pub fn points(&self, series: Series) -> Vec<Point> {
        let closed = &self.0[..self.0.len().saturating_sub(1)];
        closed.iter().map(|row| row.point(series)).filter(|point| !point.low.is_nan()).collect()
    }

    /// Sets the step of the row that has just closed.
    pub fn record_step(&mut self, series: Series, step: f32) {
        if let [.., closed, _] = &mut self.0[..] {
            closed.steps[series.index()] = closed.steps[series.index()].max(step);
        }
    }

    /// Sets the live set since `seconds` to what `alive` makes of each time and retained size.
    pub fn estimate_live_set(&mut self, seconds: f32, alive: impl Fn(f32, f32) -> f32) {
        let (live_set, retained) = (Series::LIVE_SET.index(), Series::Retained.index());
        for row in self.0.iter_mut().rev().take_while(|row| row.seconds >= seconds) {
            if !row.lows[retained].is_nan() {
                let high = alive(row.seconds, row.highs[retained]);
                // What turns out to be garbage was no step either.
                let garbage = (row.highs[live_set] - high).max(0.0);
                row.steps[live_set] = (row.steps[live_set] - garbage).max(0.0);
                row.lows[live_set] = alive(row.seconds, row.lows[retained]);
                row.highs[live_set] = high;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_takes_few_rows_and_keeps_its_range() {
        let mut floors = Floors::default();
        for poll in 0..86_400 {
            let size = if poll == 777 { 900.0 } else { 100.0 };
            floors.add(poll as f32 * 30.0, [size; Series::COUNT], 30.0);
        }
        let points = floors.points(Series::Tasks);
        assert!((100..170).contains(&points.len()), "{}", points.len());
        assert!(points.iter().all(|point| point.low == 100.0));
        assert_eq!(points.iter().filter(|point| point.high == 900.0).count(), 1);
    }
}
