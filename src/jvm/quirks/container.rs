//! Which JDK sees which cgroup layout.

use super::Quirk;

/// Without this, a JVM on a cgroup v2 host sizes its heap from the host's memory.
pub const CGROUP_V2: Quirk =
    Quirk { bug: "JDK-8230305", since: 15, backports: &[(8, 372), (11, 16)] };
