//! What grows in a running JVM.

use std::time::Duration;

use crate::text::capitalised;
use crate::units::{Bytes, rough_duration};

/// A part of the container's memory whose growth is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrowthArea {
    /// The live set, not the heap's resident pages.
    Heap,
    Metaspace,
    Stacks,
    Code,
    Malloc,
    /// The rest of the JVM, such as large direct buffers and the collector's structures.
    Other,
    Tmpfs,
    OtherProcesses,
    Kernel,
}

impl GrowthArea {
    /// In the order of their declaration.
    pub const ALL: [Self; 9] = [
        Self::Heap,
        Self::Metaspace,
        Self::Stacks,
        Self::Code,
        Self::Malloc,
        Self::Other,
        Self::Tmpfs,
        Self::OtherProcesses,
        Self::Kernel,
    ];

    /// The `area` label, and `grew` in JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Heap => "heap",
            Self::Metaspace => "metaspace",
            Self::Stacks => "stacks",
            Self::Code => "code",
            Self::Malloc => "malloc",
            Self::Other => "other",
            Self::Tmpfs => "tmpfs",
            Self::OtherProcesses => "other_processes",
            Self::Kernel => "kernel",
        }
    }

    /// The name in a sentence. It takes a singular verb.
    pub fn title(self) -> &'static str {
        match self {
            Self::Heap => "the live set",
            Self::Metaspace => "metaspace",
            Self::Stacks => "the memory of thread stacks",
            Self::Code => "the code cache",
            Self::Malloc => "malloc memory",
            Self::Other => "other native memory",
            Self::Tmpfs => "tmpfs",
            Self::OtherProcesses => "the memory of other processes",
            Self::Kernel => "kernel memory",
        }
    }
}

/// A size whose growth is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Series {
    Area(GrowthArea),
    /// All the areas beside the heap together, except the code cache, which has a cap of its own.
    BesideHeap,
    /// The two areas that direct buffers may be in: malloc and other native memory.
    Native,
    /// What collections leave in the heap, garbage included. The live set is estimated from it.
    Retained,
    /// The heap's resident pages. They grow in any JVM whose heap is not yet fully touched.
    ResidentHeap,
    /// The number of threads and processes that count against a cap.
    Tasks,
    /// See [`super::Arenas`]. These two are not tested for growth. They only show whether malloc
    /// memory grows within one arena or across many.
    TypicalArena,
    SmallerArenas,
}

impl Series {
    pub const LIVE_SET: Self = Self::Area(GrowthArea::Heap);
    pub const COUNT: usize = GrowthArea::ALL.len() + 7;

    /// The series that are tested for growth.
    pub fn followed() -> impl Iterator<Item = Self> {
        let others = [Self::BesideHeap, Self::Native, Self::ResidentHeap, Self::Tasks];
        GrowthArea::ALL.into_iter().map(Self::Area).chain(others)
    }

    /// A unique index for the series, below [`Self::COUNT`].
    pub fn index(self) -> usize {
        match self {
            Self::Area(area) => area as usize,
            Self::Retained => Self::COUNT - 7,
            Self::BesideHeap => Self::COUNT - 6,
            Self::Native => Self::COUNT - 5,
            Self::ResidentHeap => Self::COUNT - 4,
            Self::Tasks => Self::COUNT - 3,
            Self::TypicalArena => Self::COUNT - 2,
            Self::SmallerArenas => Self::COUNT - 1,
        }
    }

    /// The areas in which its growth may lie.
    pub fn areas(self) -> impl Iterator<Item = GrowthArea> + Clone {
        GrowthArea::ALL.into_iter().filter(move |area| match self {
            Self::Area(own) => *area == own,
            Self::BesideHeap => !matches!(area, GrowthArea::Heap | GrowthArea::Code),
            Self::Native => matches!(area, GrowthArea::Malloc | GrowthArea::Other),
            Self::Retained | Self::ResidentHeap => *area == GrowthArea::Heap,
            Self::Tasks => *area == GrowthArea::Stacks,
            Self::TypicalArena | Self::SmallerArenas => *area == GrowthArea::Malloc,
        })
    }
}

/// A stretch of a series, from `seconds` until the next point.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub seconds: f32,
    /// The lowest and the highest floor in it. A floor is the lowest size in 30 seconds.
    pub low: f32,
    pub high: f32,
    /// The most by which the series exceeded its previous peak within [`super::Timing::step`].
    pub step: f32,
}

/// A series that is growing steadily. Its figures are in bytes, except those of [`Series::Tasks`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Growth {
    pub series: Series,
    /// The area of the series that rose most, and its share of the rise.
    pub area: GrowthArea,
    pub share_of_area: f64,
    /// Whether malloc memory grows because glibc fills more of its arenas, while no single arena
    /// grows.
    pub is_in_more_arenas: bool,
    /// The average rate, or the latest one if the growth speeds up.
    pub per_second: f64,
    /// The latest rate over the average one if the growth speeds up, and else 1.
    pub acceleration: f64,
    pub seen_for: Duration,
    /// The steady part of its rise in that time.
    pub risen: f64,
    /// The usual size of its steps. Zero if it rises evenly.
    pub step: f64,
    /// The size that its peaks have reached, and its size now.
    pub peak: f64,
    pub latest: f64,
    /// The part of a live set's rise that no old collection has confirmed yet.
    pub unconfirmed: f64,
}

impl Growth {
    pub fn area_bytes_per_second(&self) -> f64 {
        self.per_second * self.share_of_area
    }

    pub fn area_per_hour(&self) -> Bytes {
        Bytes((self.area_bytes_per_second() * 3600.0) as u64)
    }

    pub fn sentence(&self) -> String {
        let per_hour = self.risen * 3600.0 / self.seen_for.as_secs_f64();
        let size = Bytes((per_hour * self.share_of_area) as u64).to_string();
        let (what, hourly) = match self.series {
            Series::Tasks => ("the number of threads", format!("{per_hour:.0}")),
            Series::ResidentHeap => ("the part of the heap that is in memory", size),
            _ => (self.area.title(), size),
        };
        let time = rough_duration(self.seen_for);
        let lately = if self.acceleration > 1.2 { ", and is speeding up" } else { "" };
        format!("{} grew steadily for {time}, by {hourly} an hour{lately}.", capitalised(what))
    }
}

/// Something that a JVM can run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Heap,
    Metaspace,
    /// The container's memory limit.
    Limit,
    Direct,
    Threads,
    CodeCache,
}

impl Resource {
    /// The `resource` label.
    pub fn id(self) -> &'static str {
        match self {
            Self::Heap => "heap",
            Self::Metaspace => "metaspace",
            Self::Limit => "limit",
            Self::Direct => "direct",
            Self::Threads => "threads",
            Self::CodeCache => "code_cache",
        }
    }

    /// A clause that says that it has run out.
    pub fn ending(self) -> &'static str {
        match self {
            Self::Heap => "the heap is full",
            Self::Metaspace => "metaspace reaches its cap",
            Self::Limit => "the limit is reached",
            Self::Direct => "direct buffers, if they are what grows, reach their cap",
            Self::Threads => "no more threads can be started",
            Self::CodeCache => "the code cache is full",
        }
    }
}

/// How sure and how near an [`Exhaustion`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outlook {
    /// The growth may still be a warm-up, or a cache that is filling.
    Possible,
    Likely,
    /// It is likely, and due within about 12 minutes.
    Soon,
}

impl Outlook {
    pub const ALL: [Self; 3] = [Self::Possible, Self::Likely, Self::Soon];
}

/// A resource that is on course to run out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exhaustion {
    pub resource: Resource,
    /// An estimate, which assumes that the growth goes on at the same rate.
    pub after: Duration,
    pub outlook: Outlook,
    pub growth: Growth,
}

impl Exhaustion {
    pub fn is_likely(&self) -> bool {
        self.outlook >= Outlook::Likely
    }

    /// False for a heap whose pages are only being touched.
    pub fn is_leak(&self) -> bool {
        self.growth.series != Series::ResidentHeap
    }

    /// Whether both are about the same series and the same resource.
    pub fn is_same_trend(&self, other: &Self) -> bool {
        self.resource == other.resource && self.growth.series == other.growth.series
    }
}
