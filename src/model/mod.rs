//! What HotSpot makes of its options and its machine. Pure: no I/O, and no input from the JVM's
//! own sizes.

pub mod footprint;
mod outcome;

pub use outcome::*;

use crate::jvm::{Launch, Machine};

/// Starts the JVM, on paper.
pub fn start(_launch: &Launch, machine: &Machine) -> Start {
    let view = View {
        memory: machine.host_memory,
        sees_limit: false,
        processors: machine.host_cpus,
        blindness: None,
    };
    Start { view, heap: Err(Refusal::Defect), assumptions: Vec::new() }
}
