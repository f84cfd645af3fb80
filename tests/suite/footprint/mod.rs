//! Tests of footprint.
