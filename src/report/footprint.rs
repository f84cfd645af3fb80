//! Chooses what a report says of the memory beside the heap.

use crate::facts::Subject;
use crate::figures::{Figures, Worlds};
use crate::jvm::Collector;
use crate::model::footprint::{self, Footprint};

pub fn of(subject: &Subject, worlds: &Worlds<'_>, figures: &Figures) -> Option<Footprint> {
    let newest = worlds.iter().last();
    let launch = newest.map_or(&subject.launches[0], |world| world.launch);
    let likeliest = newest.and_then(|world| Some(world.start.heap.as_ref().ok()?.collector.value));
    let collector = figures.collector.or(likeliest).unwrap_or(Collector::G1);
    Some(footprint::estimate(launch, collector, figures.max?, figures.limit))
}
