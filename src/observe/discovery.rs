//! Tells JVMs from other processes, at little cost for the others.

use std::io;
use std::path::Path;

use super::dir::Dir;
use super::maps::Maps;
use super::process::{Process, may_be_live_jvm, stat};

/// How many threads are searched for HotSpot's own. Only the collector's come before it.
const MAX_THREADS: usize = 256;

/// What a process looked like when it was last found to be no JVM.
#[derive(Default)]
pub struct Stranger {
    start_time: u64,
    name: String,
    threads: i64,
}

/// A process that is a JVM.
pub struct Found {
    pub process: Process,
    /// The program's name, as the kernel has it.
    pub name: String,
    pub maps: io::Result<Maps>,
    /// What follows `java`. `None` for another launcher, whose arguments mean something else.
    pub java_args: Option<Vec<String>>,
    /// Whether the end of the command line is missing, as before Linux 4.2 beyond one page.
    pub is_cut: bool,
}

impl Stranger {
    /// Reads `stat`, and looks closer only if the process may have become a JVM: by `exec`, which
    /// changes its name, or by loading one, which adds threads.
    pub fn examine(&mut self, procfs: &Dir, pid: i32) -> Option<Found> {
        let stat = stat(procfs, &format!("{pid}/stat")).ok().filter(may_be_live_jvm)?;
        let is_same = (stat.starttime, &stat.comm) == (self.start_time, &self.name);
        if is_same && stat.num_threads <= self.threads {
            return None;
        }
        let dir = procfs.child(pid.to_string()).ok()?;
        let found = recognise(Process { pid, dir, start_time: stat.starttime }, &stat.comm).ok()?;
        if found.is_none() {
            *self = Self { start_time: stat.starttime, name: stat.comm, threads: stat.num_threads };
        }
        found
    }
}

fn recognise(process: Process, name: &str) -> io::Result<Option<Found>> {
    let maps = match Maps::of(&process) {
        Ok(Maps { library: None, .. }) => return Ok(None),
        Err(error) if error.kind() != io::ErrorKind::PermissionDenied => return Err(error),
        maps => maps,
    };
    let command_line = process.dir.text("cmdline")?;
    let program = process.dir.link("exe").unwrap_or_else(|_| name.into());
    let (java_args, is_cut) = (java_args(&command_line, &program), !command_line.ends_with('\0'));
    // Without the right to read maps there are still the names of the launcher and the threads.
    let is_jvm = maps.is_ok()
        || java_args.is_some()
        || process.threads().take(MAX_THREADS).any(|thread| thread.comm == "VM Thread");
    Ok(is_jvm.then(|| Found { process, name: name.to_owned(), maps, java_args, is_cut }))
}

/// The whole arguments after `java`, also where `ld.so` was asked to run it.
fn java_args(command_line: &str, program: &Path) -> Option<Vec<String>> {
    let file_name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let is_java = |path: &str| file_name(path).trim_end_matches(" (deleted)") == "java";
    let program = program.to_string_lossy();
    let mut args = command_line.rsplit_once('\0')?.0.split('\0');
    let first = args.next()?;
    let is_loader = ["ld-", "ld.so"].iter().any(|start| file_name(&program).starts_with(start));
    let has_java = is_java(first) || is_java(&program) || (is_loader && args.any(is_java));
    has_java.then(|| args.map(str::to_owned).collect())
}
