//! A made-up `/proc`, whose JVMs have the perf counters of a real one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use tempfile::TempDir;

use crate::support::{Exporter, GIB, JDK_17, Jdk, MIB, Scrape, jvmfit, stdout_of};

pub const HEAP: u64 = 256 * MIB;
pub const LIMIT: u64 = GIB;
pub const PERF_FILE: &str = "root/tmp/hsperfdata_app/1";
pub const CGROUP: &str = "root/sys/fs/cgroup";
pub const LIBRARY: &str = "7f00-7f80 r-xp 00000000 08:01 11   /jdk/lib/server/libjvm.so";
pub const PERF_MAPPING: &str = "7f80-7f88 rw-s 00000000 08:01 12   /tmp/hsperfdata_app/1";
/// In ticks. The made-up clock stands still at this time, so a JVM that started then is new.
pub const NOW: u64 = 100_000;

/// What a real JVM with these options wrote, and what its JMX said.
pub struct Sample {
    pub counters: Vec<u8>,
    pub reported_max: u64,
}

pub fn sample() -> Option<&'static Sample> {
    static SAMPLE: OnceLock<Sample> = OnceLock::new();
    let jdk = Jdk::installed(JDK_17)?;
    Some(SAMPLE.get_or_init(|| {
        let mut jvm = jdk.witness("-XX:+UseSerialGC -Xmx256m");
        let maps = fs::read_to_string(format!("/proc/{}/maps", jvm.pid())).unwrap();
        let path = maps.split_whitespace().find(|word| word.contains("hsperfdata_")).unwrap();
        let sample = Sample { counters: fs::read(path).unwrap(), reported_max: jvm.reported_max() };
        fs::remove_file(path).unwrap();
        sample
    }))
}

pub struct Procfs {
    dir: TempDir,
    pub sample: &'static Sample,
}

/// A process's directory.
pub struct Fake(PathBuf);

impl Procfs {
    /// With one sound JVM, called `Sound`.
    pub fn new() -> Option<Self> {
        let procfs = Self { dir: TempDir::new().unwrap(), sample: sample()? };
        Fake(procfs.dir.path().to_owned())
            .write("meminfo", "MemTotal:       16777216 kB\n")
            .write("stat", "cpu  0\ncpu0 0\ncpu1 0\ncpu2 0\ncpu3 0\n")
            .write("uptime", format!("{}.00 0.00\n", NOW / 100))
            .write("cgroups", "#subsys_name\ncpuset\t0\t1\t1\ncpu\t0\t1\t1\nmemory\t0\t1\t1\n");
        procfs.jvm(1, "Sound");
        Some(procfs)
    }

    /// A process with several threads that is no JVM.
    pub fn stranger(&self, pid: u32) {
        Fake(self.dir.path().join(pid.to_string())).write("maps", "").stat('S', NOW);
    }

    /// A sound JVM, alone in a container on cgroup v2.
    pub fn jvm(&self, pid: u32, main: &str) -> Fake {
        let fake = Fake(self.dir.path().join(pid.to_string()));
        fake.args(&format!("java -XX:+UseSerialGC -Xmx256m {main}"))
            .write("environ", "")
            .write("status", "Uid:\t7\t7\t7\t7\nGid:\t7\t7\t7\t7\nCpus_allowed_list:\t0-63\n")
            .write("maps", format!("{LIBRARY}\n{PERF_MAPPING}\n"))
            .write("cgroup", "0::/../app\n")
            .write("mountinfo", "9 8 0:9 /../app /sys/fs/cgroup ro - cgroup2 cgroup rw\n")
            .write(PERF_FILE, &self.sample.counters)
            .write(&format!("{CGROUP}/cgroup.controllers"), "cpuset cpu memory\n")
            .v2_cgroup(CGROUP, &LIMIT.to_string())
            .link("cwd", "/work")
            .stat('S', NOW);
        fake
    }

    pub fn serve(&self, flags: &[&str]) -> Exporter {
        let flags = ["--poll-interval=100ms", "--smaps-budget=0"].iter().chain(flags);
        Exporter::start(jvmfit().args(flags).arg("--path.procfs").arg(self.dir.path()))
    }

    pub fn explain(&self) -> String {
        let output = jvmfit().args(["explain", "--path.procfs"]).arg(self.dir.path()).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    #[track_caller]
    pub fn assert_sound(&self, scrape: &Scrape, jvm: &str) {
        assert_eq!(scrape.down(jvm), [""; 0], "{jvm}");
        assert_eq!(scrape.of(jvm, "heap_expected_max_bytes"), Some(HEAP), "{jvm}");
        assert_eq!(scrape.of(jvm, "heap_observed_max_bytes"), Some(HEAP), "{jvm}");
        assert_eq!(scrape.of(jvm, "heap_reported_max_bytes"), Some(self.sample.reported_max));
        assert_eq!(scrape.of(jvm, "container_memory_limit_bytes"), Some(LIMIT), "{jvm}");
    }
}

impl Fake {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Replaces the file in one step, as the exporter may be reading.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        self.put(name, |new| fs::write(new, bytes).unwrap())
    }

    pub fn link(&self, name: &str, target: impl AsRef<Path>) -> &Self {
        self.put(name, |new| std::os::unix::fs::symlink(target, new).unwrap())
    }

    pub fn fifo(&self, name: &str) -> &Self {
        self.put(name, |new| drop(stdout_of(Command::new("mkfifo").arg(new))))
    }

    fn put(&self, name: &str, make: impl FnOnce(&Path)) -> &Self {
        let (path, new) = (self.path(name), self.path("new"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        make(&new);
        fs::rename(new, path).unwrap();
        self
    }

    pub fn remove(&self, name: &str) -> &Self {
        let path = self.path(name);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
        self
    }

    /// Split at spaces.
    pub fn args(&self, args: &str) -> &Self {
        self.write("cmdline", args.replace(' ', "\0") + "\0")
    }

    pub fn stat(&self, state: char, start_time: u64) -> &Self {
        self.stat_with_threads(state, start_time, 20)
    }

    pub fn stat_with_threads(&self, state: char, start_time: u64, threads: u32) -> &Self {
        let zeros = |count| " 0".repeat(count);
        self.write(
            "stat",
            format!("1 (java) {state}{} {threads} 0 {start_time}{}\n", zeros(16), zeros(30)),
        )
    }

    /// With 300 MiB in use, 100 MiB of it inactive page cache.
    pub fn v2_cgroup(&self, dir: &str, limit: &str) -> &Self {
        self.write(&format!("{dir}/memory.max"), format!("{limit}\n"))
            .write(&format!("{dir}/memory.current"), format!("{}\n", 300 * MIB))
            .write(&format!("{dir}/memory.stat"), format!("anon 1\ninactive_file {}\n", 100 * MIB))
            .write(&format!("{dir}/memory.events"), "oom 0\noom_kill 0\n")
            .write(&format!("{dir}/cgroup.procs"), "")
    }
}
