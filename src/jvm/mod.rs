//! What a JVM is given before it starts: its release, its options and its machine.

mod flag;
mod launch;
mod machine;
mod options;
pub mod quirks;
mod release;
mod source;

pub use flag::{Collector, Flag, Value};
pub use launch::{
    Defect, DefectKind, Effect, Gap, Invocation, Launch, ReadFile, Setting, Stray, StrayPlace,
};
pub use machine::{Cgroup, CgroupLayout, CgroupVersion, Machine};
pub use release::Jdk;
pub use source::{Source, Sourced};
