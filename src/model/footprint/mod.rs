//! What the container needs once the heap is full, and the sizes that are safe.

use crate::jvm::{Collector, Launch};
use crate::units::{Bytes, MIB};

#[derive(Clone, Debug)]
pub struct Footprint {
    pub projected: Bytes,
    /// Whether it rests on this JVM's own memory. If not, it is an estimate and is called one.
    pub is_measured: bool,
    /// The largest safe heap for the limit. `None` without a limit, or if no heap fits.
    pub advised_max_heap: Option<Bytes>,
    /// The smallest safe limit for the heap.
    pub advised_limit: Bytes,
}

/// For a JVM that cannot be measured.
pub fn estimate(_: &Launch, _: Collector, max_heap: Bytes, limit: Option<Bytes>) -> Footprint {
    let beside = Bytes(200 * MIB);
    Footprint {
        projected: max_heap.saturating_add(beside),
        is_measured: false,
        advised_max_heap: limit.and_then(|limit| limit.excess_over(beside)),
        advised_limit: max_heap.saturating_add(beside),
    }
}
