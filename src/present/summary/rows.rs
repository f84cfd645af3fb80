//! The table of a JVM's figures.

use serde::{Deserialize, Serialize};

use crate::analysis::figures::{Figures, Reason, SizeRange};
use crate::analysis::findings::{cite, percent};
use crate::analysis::forecast::Exhaustion;
use crate::analysis::report::Report;
use crate::hotspot::SizingRule;
use crate::subject::{ContainerMemory, Growth};
use crate::units::{Bytes, Limit, MIB, rough_duration};

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub label: String,
    pub value: String,
    /// Where the value comes from, or what it is made of.
    pub why: String,
}

fn row(label: &str, value: impl ToString, why: impl Into<String>) -> Row {
    Row { label: label.to_owned(), value: value.to_string(), why: why.into() }
}

/// In groups: how the heap was sized, what is in use, and which sizes are safe.
pub fn of(report: &Report) -> Vec<Vec<Row>> {
    if report.figures.starts == Some(false) {
        return vec![vec![limit(report)]];
    }
    let usage = usage(report).chain(forecasts(report)).collect();
    vec![heap(report), usage, sizes(report)]
}

/// The last figures of a JVM that has ended. Its post-mortem gives the sizes to set.
pub fn of_ended(last: &Report) -> Vec<Vec<Row>> {
    let max_heap = max_heap(last);
    vec![[limit(last)].into_iter().chain(max_heap).collect(), usage(last).collect()]
}

/// What the JVM needs, and the sizes that are safe.
fn sizes(report: &Report) -> Vec<Row> {
    let Some(footprint) = &report.footprint else { return Vec::new() };
    let source =
        if footprint.is_measured { "projected from this JVM's memory" } else { "an estimate" };
    let mut rows = vec![row("Needs", footprint.projected, format!("with the heap full; {source}"))];
    // Before `--advice-after`, these would be taken for advice to shrink.
    if report.subject.history.is_watched_enough
        && let Some(needed) = report.needed()
    {
        let why = format!("with a heap of {}, for the load seen so far; an estimate", needed.heap);
        rows.push(row("Load needs", needed.limit, why));
    }
    // These sizes only fit the heap into the limit. They are not safe if the heap is too small.
    if report.is_short_of_heap() {
        return rows;
    }
    let Some(safe) = report.safe_sizes() else { return rows };
    if let Some(heap) = safe.heap {
        let label = if footprint.is_measured { "Safe heap" } else { "Heap to try" };
        rows.push(row(label, heap.size, format!("for this limit: {}", heap.how)));
    }
    let label = if footprint.is_measured { "Safe limit" } else { "Limit to try" };
    rows.push(row(label, safe.limit.size, format!("for this heap: {}", safe.limit.how)));
    rows.push(row("Based on", "", safe.basis));
    rows
}

/// The steps from the limit and the options to the heap.
fn heap(report: &Report) -> Vec<Row> {
    let figures = &report.figures;
    let mut rows = vec![limit(report)];
    rows.extend(visible_memory(figures));
    rows.extend(max_heap(report));
    rows.extend(reported_max(figures));
    rows.extend(cycles(figures));
    rows
}

fn limit(report: &Report) -> Row {
    let Some(limit) = &report.subject.limit else { return row("Limit", "unknown", "") };
    let Limit::At(size) = limit.value else { return row("Limit", "none", "") };
    let mut why = limit.source.to_string();
    if limit.swap.0 > 0 {
        why += &format!("; up to {} more may be swapped out", limit.swap);
    }
    row("Limit", size, why)
}

/// Left out for a JVM that sees its limit, as most do.
fn visible_memory(figures: &Figures) -> Option<Row> {
    let memory = figures.visible_memory.filter(|memory| Some(*memory) != figures.limit)?;
    let why = match figures.limit {
        Some(_) => "at start, not the limit",
        None => "the host's memory",
    };
    Some(row("JVM sees", memory, why))
}

fn max_heap(report: &Report) -> Vec<Row> {
    let figures = &report.figures;
    let mut rows: Vec<Row> = figures.steps.iter().map(step).collect();
    let is_observed = report.subject.sample.heap.is_some();
    let is_last_step = figures.steps.last().is_some_and(|last| Some(last.step.size) == figures.max);
    match (figures.max, rows.last_mut()) {
        (None, _) => rows.push(row("Max heap", "unknown", "")),
        (Some(_), Some(last)) if is_last_step && is_observed => last.why += "; the JVM confirms it",
        (Some(_), _) if is_last_step => {}
        (Some(max), _) if is_observed => rows.push(row("Max heap", max, "read from the JVM")),
        (Some(max), _) => {
            let why = figures.configured_max.as_ref().map(cite).unwrap_or_default();
            rows.push(row("Max heap", max, why));
        }
    }
    if let Some(last) = rows.last_mut() {
        last.label = "Max heap".to_owned();
    }
    rows
}

fn step(Reason { step, setting }: &Reason) -> Row {
    let option = setting.as_ref().map(cite);
    let by = |default: &str| option.clone().unwrap_or_else(|| format!("the default {default}"));
    let why = match step.rule {
        SizingRule::MaxRam => return row("Sized from", step.size, by("MaxRAM")),
        SizingRule::ImplicitMaxRam => return row("Sized from", step.size, "the default MaxRAM"),
        SizingRule::Xmx => by("MaxHeapSize"),
        SizingRule::AggressiveHeap => by("AggressiveHeap"),
        SizingRule::MaxPercentage(share) => {
            format!("{} of that, by {}", percent(share / 100.0), by("MaxRAMPercentage"))
        }
        SizingRule::MinPercentage(share) => {
            format!("{} of a small memory, by {}", percent(share / 100.0), by("MinRAMPercentage"))
        }
        SizingRule::DefaultFloor => "raised to HotSpot's floor".to_owned(),
        SizingRule::ErgoHeapSizeLimit => format!("cut by {}", by("ErgoHeapSizeLimit")),
        SizingRule::CompressedOopsCap => "cut to keep compressed pointers".to_owned(),
        SizingRule::AddressSpace => "cut to fit the address space limit (ulimit -v)".to_owned(),
        SizingRule::RaisedToXms => format!("raised to {}", by("initial heap")),
        SizingRule::RaisedToGenerations => "raised to fit both generations".to_owned(),
        SizingRule::Aligned(unit) => format!("rounded to a multiple of {unit}"),
    };
    row("Heap", step.size, why)
}

fn reported_max(figures: &Figures) -> Option<Row> {
    let mut why = match figures.survivor_gap()? {
        Bytes(0) => "all of it".to_owned(),
        gap => format!("{gap} less"),
    };
    if let Some(SizeRange { least, most }) = figures.reported_range
        && least < most
    {
        why += &format!("; it moves between {least} and {most}");
    }
    Some(row("JMX shows", figures.reported_max?, why))
}

/// When the collector starts a concurrent cycle.
fn cycles(figures: &Figures) -> Option<Row> {
    if let Some(ihop) = figures.g1_initial_ihop {
        return Some(row("G1 marks at", percent(ihop), "of the committed heap, at first"));
    }
    let cms = figures.cms?;
    let trigger = cms.trigger?;
    let mut why = "of the old generation".to_owned();
    if let Some((bytes, committed)) = cms.threshold_bytes().zip(cms.old_committed) {
        why += &format!(": {bytes} of {committed}");
    }
    if trigger.first_cycle < trigger.threshold {
        why += &format!("; the first cycle at {}", percent(trigger.first_cycle));
    }
    if let Some(occupancy) = cms.occupancy {
        why += &format!("; now {}", percent(occupancy));
    }
    Some(row("CMS starts at", percent(trigger.threshold), why))
}

/// What a running JVM uses, and what is growing.
fn usage(report: &Report) -> impl Iterator<Item = Row> {
    let rows = [live_set, collections, metaspace, resident, container].map(|row| row(report));
    rows.into_iter().flatten().chain(report.subject.history.growing_areas().into_iter().map(growth))
}

fn forecasts(report: &Report) -> impl Iterator<Item = Row> {
    report.forecasts.iter().map(|Exhaustion { resource, after, .. }| {
        let what = resource.ending();
        row("Time left", rough_duration(*after), format!("until {what} at this rate; an estimate"))
    })
}

fn live_set(report: &Report) -> Option<Row> {
    let live_set = report.subject.history.live_set?;
    let share = percent(live_set.high.share_of(report.figures.max?));
    let why = if live_set.is_tight() {
        format!("at most; {share} of the heap stays in use after collections")
    } else {
        format!("at most; {share} of the heap, of which an unknown part is garbage")
    };
    Some(row("Live set", live_set.high, why))
}

fn collections(report: &Report) -> Option<Row> {
    let kinds = report.subject.sample.counters.collections();
    let counts = list(kinds.map(|(kind, totals)| format!("{} {}", totals.count, kind.id())));
    let share = percent(report.subject.history.gc_time_share?);
    Some(row("GC pauses", share, format!("of recent time; collections since the start: {counts}")))
}

fn metaspace(report: &Report) -> Option<Row> {
    let counters = &report.subject.sample.counters;
    let metaspace = counters.metaspace?;
    let classes = counters.classes_loaded.map(|count| format!(", for {count} classes"));
    let cap = metaspace.max.map(|max| format!("; capped at {max}"));
    let why = format!("committed{}{}", classes.unwrap_or_default(), cap.unwrap_or_default());
    Some(row("Metaspace", metaspace.committed, why))
}

fn resident(report: &Report) -> Option<Row> {
    let areas = report.subject.history.resident?.areas();
    let parts = areas.map(|(area, size)| format!("{area} {:.0}", size.share_of(Bytes(MIB))));
    let total = areas.into_iter().map(|(_, size)| size).reduce(Bytes::saturating_add)?;
    Some(row("Resident", total, format!("{} MiB", parts.join(", "))))
}

/// Left out for a JVM on a bare host, whose cgroup may be a login session or the whole machine.
fn container(report: &Report) -> Option<Row> {
    if !report.subject.owns_cgroup() {
        return None;
    }
    let container = report.subject.history.container?;
    Some(row("Container", report.subject.sample.cgroup.as_ref()?.usage, charges(&container)))
}

/// Lists the cgroup's charges, as in `the JVM 410, tmpfs 80 MiB`. Those under 1 MiB are left out.
pub fn charges(container: &ContainerMemory) -> String {
    let shown = container.kinds().filter(|(_, size)| size.0 >= MIB);
    let sizes =
        shown.map(|(kind, size)| format!("{} {:.0}", kind.title(), size.share_of(Bytes(MIB))));
    format!("{} MiB", list(sizes))
}

fn growth(growth: &Growth) -> Row {
    let (area, window) = (growth.area.title(), rough_duration(growth.seen_for));
    row("Growth", growth.area_per_hour(), format!("an hour, in {area}; steady over {window}"))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
