//! `jvm_exits_total`, against what Docker says of the same exits.

use std::process::Command;

use super::fixture::{CGROUP, NOW, Procfs};
use super::{label, nudge};
use crate::support::*;

#[test]
fn only_the_kernels_kill_is_an_oom_kill() {
    let (Some(docker), Some(jdk)) = (Docker::available(), Jdk::installed(JDK_17)) else { return };
    let start = || docker.jvm(&jdk, "--memory=128m --memory-swap=128m", "-Xmx1g Glutton");
    let [mut filled, killed, mut finished, bystander] = [(); 4].map(|()| start());
    let containers = [&filled.0, &killed.0, &finished.0, &bystander.0];
    let pids = containers.map(|container| format!("--pid={}", container.inspect(".State.Pid")));
    let ids = containers.map(|container| format!("container_id=\"{}\"", container.inspect(".Id")));
    // So slow that the cgroups are gone by the next poll.
    let exporter = Exporter::start(jvmfit().args(["--node", "--poll-interval=1s"]).args(pids));
    assert_eq!(ids.each_ref().map(|id| exporter.seeing(4).exits(id)), [[0.0; 2]; 4]);

    let hog =
        ["exec", &bystander.0.name, "dd", "if=/dev/zero", "of=/dev/null", "bs=200M", "count=1"];
    assert_eq!(Command::new("docker").args(hog).status().unwrap().code(), Some(137));
    exporter.next_poll();
    nudge(&mut filled.1);
    drop(finished.1.process.0.stdin.take());
    stdout_of(Command::new("docker").args(["kill", &killed.0.name, &bystander.0.name]));

    let scrape = exporter.seeing(0);
    assert_eq!(filled.1.process.0.wait().unwrap().code(), Some(137));
    assert_eq!(ids.map(|id| scrape.exits(&id)), [[1.0, 0.0], [0.0, 1.0], [0.0, 1.0], [0.0, 1.0]]);
    let log = exporter.log();
    assert_eq!(
        log.matches("the kernel killed it for lack of memory. Set -Xmx").count(),
        1,
        "{log}"
    );
}

#[test]
fn one_kill_in_a_shared_cgroup_has_one_victim() {
    let Some(procfs) = Procfs::new() else { return };
    let (first, second) = (procfs.jvm(2, "First"), procfs.jvm(3, "Second"));
    second.remove("root").link("root", first.path("root"));
    let exporter = procfs.serve(&[]);
    // Both are held at the start of a poll, so that the kill and the exits come together.
    let held = [&first, &second].map(|fake| {
        let fifo = std::fs::File::create(fake.fifo("cgroup").path("cgroup")).unwrap();
        fake.stat('Z', NOW);
        fifo
    });
    std::fs::write(first.path(&format!("{CGROUP}/memory.events")), "oom_kill 1\n").unwrap();
    drop(held);
    let scrape = exporter.seeing(1);
    let mut exits = ["First", "Second"].map(|jvm| scrape.exits(&label(jvm)));
    exits.sort_by(|a, b| a[0].total_cmp(&b[0]));
    assert_eq!(exits, [[0.0, 1.0], [1.0, 0.0]]);
}

#[test]
fn the_series_of_ended_jvms_are_bounded_and_their_files_closed() {
    let Some(procfs) = Procfs::new() else { return };
    let exporter = procfs.serve(&[]);
    let open_files =
        || std::fs::read_dir(format!("/proc/{}/fd", exporter.process.pid())).unwrap().count();
    let fakes: Vec<_> = (2..302).map(|pid| procfs.jvm(pid, &format!("Job{pid}"))).collect();
    exporter.seeing(301);
    for fake in &fakes {
        fake.stat('Z', NOW);
    }
    assert_eq!(exporter.seeing(1).values("jvm_exits_total", &["cause=\"other\""]).len(), 1 + 256);
    assert!(open_files() < 50);
}
