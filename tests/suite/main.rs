//! Tests of the built program, as its users meet it.

mod check;
mod deploy;
mod footprint;
mod live;
mod observe;
mod options;
mod predict;
mod recorded;
mod serve;
mod support;
