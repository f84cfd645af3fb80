//! JVMs under limits that the kernel enforces, which also checks the recorder's simulated host.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

/// Docker's options and java's. Each is run on every long-term JDK.
const CASES: [(&str, &str); 7] = [
    ("--memory=200m", ""),
    ("--memory=1791m", "-XX:InitialRAMPercentage=10.0"),
    ("--memory=1792m", "-XX:MaxRAMPercentage=66.6"),
    ("--memory=3g --cpus=0.5", "-XX:MaxRAMPercentage=75.0 -XX:NewRatio=3"),
    ("--memory=900m --cpus=1", "-XX:+UseParallelGC -XX:MaxRAMPercentage=50.0 -Xms300m"),
    ("--memory=512m", "-XX:+UseG1GC -XX:-UseContainerSupport"),
    ("--memory=2g --cpu-shares=512", "-Xmx1000m -Xmn333m -XX:SurvivorRatio=6"),
];

/// `predict`'s flags for the machine that Docker runs on.
fn host() -> String {
    let format =
        "--format=--host-memory={{.MemTotal}} --host-cpus={{.NCPU}} --cgroup=v{{.CgroupVersion}}";
    let host = stdout_of(Command::new("docker").args(["info", format]));
    let lists_memory = std::fs::read_to_string("/proc/cgroups").unwrap().contains("memory");
    if lists_memory { host } else { host.replace("=v2", "=v2-no-v1-controllers") }
}

/// Starts a JVM in a container, and gives its pools' maxima and its own as JMX shows them.
fn witnessed(docker: &Docker, jdk: &Jdk, limits: &str, options: &str) -> (Value, u64) {
    let (_container, mut jvm) = docker.jvm(jdk, limits, &format!("{options} Witness"));
    let pools = jvm.ask("pools");
    let pools = pools.split(',').map(|pair| pair.split_once('=').unwrap());
    let pools = pools.map(|(name, max)| (name, max.parse::<i64>().unwrap())).collect();
    (pools, jvm.reported_max())
}

#[test]
fn predictions_hold_in_real_containers() {
    let Some(docker) = Docker::available() else { return };
    let host = host();
    for version in LONG_TERM_JDKS {
        let Some(jdk) = Jdk::installed(version) else { return };
        for (limits, options) in CASES {
            let arguments = format!("--jdk={version} {host} {limits} -- {options}");
            let heap = &predict(&arguments).0["heap"];
            let (pools, reported) = witnessed(&docker, &jdk, limits, options);
            let predicted = (&heap["pool_max_bytes"], &heap["reported_max_bytes"]);
            assert_eq!(predicted, (&pools, &json!(reported)), "{arguments}");
        }
    }
}
