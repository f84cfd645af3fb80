//! Views of a report: for a terminal, a browser, a script and Prometheus.

pub mod json;
pub mod metrics;
pub mod page;
