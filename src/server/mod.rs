//! The daemon: a poller, and an HTTP server that shows its last result.
