//! Where a JVM's resident memory is.

use super::cgroup::Reading;
use super::process::Process;
use super::rights::Rights;
use crate::facts::{Input, Memory, ObservedHeap, Vm};
use crate::jvm::{Launch, Machine};

/// The time that reading `smaps` may take, for all JVMs together.
pub struct SmapsBudget {}

impl SmapsBudget {
    /// `share` is of one core. Zero: never read it.
    pub fn new(_share: f64) -> Self {
        Self {}
    }
}

/// What a poll has already read of one JVM.
pub struct Sight<'a> {
    pub process: &'a Process,
    pub rights: &'a Rights,
    pub vm: Vm,
    pub launches: &'a [Launch],
    pub machines: &'a [Machine],
    pub heap: Option<&'a ObservedHeap>,
    pub cgroup: Option<&'a Reading<'a>>,
}

/// Kept for each JVM from poll to poll.
#[derive(Default)]
pub struct MemoryReader {}

impl MemoryReader {
    /// Also gives the state of its source, if it tried to read one.
    pub fn read(&mut self, _: &Sight<'_>, _: &SmapsBudget) -> (Memory, Option<Input>) {
        (Memory::default(), None)
    }
}
