//! The daemon: its settings, its routes, its clients and its life.

mod clients;
mod life;
mod routes;
mod settings;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{Exporter, Running, eventually, jvmfit};

/// jvmfit, watching only the test itself, which is no JVM.
fn idle() -> Command {
    let mut command = jvmfit();
    command.arg(format!("--pid={}", std::process::id()));
    command
}

/// Asserts that the start fails, with a message that holds each of `clues`.
#[track_caller]
fn refused(command: &mut Command, clues: &[&str]) {
    let mut process = Running::spawn(command.stderr(Stdio::piped()));
    let exit = eventually("a refusal", || process.0.try_wait().unwrap());
    let message = std::io::read_to_string(process.0.stderr.take().unwrap()).unwrap();
    assert_eq!(exit.code(), Some(2), "{message}");
    assert!(clues.iter().all(|clue| message.contains(clue)), "{clues:?} in {message}");
    assert!(!message.contains('\x1b'), "{message:?}");
}

/// jvmfit, set to listen on loopback.
fn local() -> Command {
    let mut command = jvmfit();
    command.env("JVMFIT_WEB_LISTEN_ADDRESS", "127.0.0.1:0");
    command
}

/// One connection, for what `Exporter::get` cannot say or see.
struct Client(BufReader<TcpStream>);

struct Answer {
    status: u16,
    /// In lower case.
    head: String,
    body: Vec<u8>,
}

impl Client {
    fn of(exporter: &Exporter) -> Self {
        let stream = TcpStream::connect(exporter.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        Self(BufReader::new(stream))
    }

    /// The exporter may have hung up already.
    fn send(&mut self, text: &str) {
        let _ = self.0.get_mut().write_all(text.as_bytes());
    }

    /// `request` is a method and a path; each of `headers` ends in CRLF.
    #[track_caller]
    fn ask(&mut self, request: &str, headers: &str) -> Answer {
        self.send(&format!("{request} HTTP/1.1\r\nHost: jvmfit\r\n{headers}\r\n"));
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert!(self.0.read_line(&mut head).unwrap() > 0, "no answer to {request}");
        }
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        let mut answer = Answer { status, head: head.to_lowercase(), body: Vec::new() };
        if !request.starts_with("HEAD") {
            answer.body.resize(answer.header("content-length").unwrap().parse().unwrap(), 0);
            self.0.read_exact(&mut answer.body).unwrap();
        }
        answer
    }

    /// Waits for the exporter to hang up.
    fn is_dismissed(&mut self) -> bool {
        let end = self.0.read_to_end(&mut Vec::new());
        end.is_ok() || end.is_err_and(|error| error.kind() == std::io::ErrorKind::ConnectionReset)
    }
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}
