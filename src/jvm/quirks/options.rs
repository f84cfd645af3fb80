//! Changes to how options are read.
