//! Accepts clients, and keeps idle and slow ones from crowding out a scrape.
//!
//! A client that waits for a free slot can be kept waiting by anyone. So when the slots are full,
//! a new client takes the slot of the one whose last request is the oldest.

use std::convert::Infallible;
use std::future::ready;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustix::process::{Resource, getrlimit};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, yield_now};
use tokio::time::{Instant, sleep, timeout};

use super::ServeError;
use super::poller::Latest;

const MOST_CLIENTS: u64 = 128;
/// A burst that overflows the kernel's queue costs each further client a second.
const BACKLOG: u32 = 1024;
const LARGEST_HEAD: usize = 32 * 1024;
/// The time from one request to the next, in which a client must also read its answer.
const PATIENCE: Duration = Duration::from_secs(20);

pub fn listen(addresses: &[SocketAddr]) -> Result<TcpListener, ServeError> {
    let (&address, others) = addresses.split_first().expect("an address to listen on");
    match bind(address) {
        Err(_) if !others.is_empty() => listen(others),
        bound => bound.map_err(|source| ServeError::Listen { address, source }),
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn serve(listener: TcpListener, latest: Latest) -> Infallible {
    // The poller needs most of them.
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let slots = (descriptors / 4).clamp(1, MOST_CLIENTS) as usize;
    let mut clients: Vec<Client> = Vec::new();
    loop {
        let accepted = listener.accept().await;
        clients.retain(|client| !client.task.is_finished());
        if clients.len() >= slots || accepted.is_err() {
            drop_the_stalest(&mut clients).await;
        }
        match accepted {
            Ok((stream, _)) => clients.push(Client::serve(stream, latest.clone())),
            Err(error) => {
                log::debug!("cannot accept a client: {error}");
                sleep(Duration::from_millis(if clients.is_empty() { 100 } else { 0 })).await;
            }
        }
        // In a burst, each client gets its turn before the next can push it out.
        yield_now().await;
    }
}

async fn drop_the_stalest(clients: &mut Vec<Client>) {
    let stalest = (0..clients.len()).min_by_key(|&index| *clients[index].asked_at.borrow());
    if let Some(Client { task, .. }) = stalest.map(|index| clients.swap_remove(index)) {
        task.abort();
        // Its descriptor is free only once the task has ended.
        let _ = task.await;
    }
}

struct Client {
    task: JoinHandle<()>,
    /// When it connected, or last sent a whole request.
    asked_at: watch::Receiver<Instant>,
}

impl Client {
    fn serve(stream: TcpStream, latest: Latest) -> Self {
        let (asked, asked_at) = watch::channel(Instant::now());
        let mut requests = asked.subscribe();
        let service = service_fn(move |request| {
            asked.send_replace(Instant::now());
            let site = latest.borrow().clone();
            ready(Ok::<_, Infallible>(site.answer(&request)))
        });
        let connection = http1::Builder::new()
            .half_close(true)
            .max_header_size(LARGEST_HEAD)
            .serve_connection(TokioIo::new(stream), service);
        let impatience =
            async move { while let Ok(Ok(())) = timeout(PATIENCE, requests.changed()).await {} };
        let task = tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = connection => {}
                () = impatience => {}
            }
        });
        Self { task, asked_at }
    }
}
