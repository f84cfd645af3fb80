//! Changes to how the heap is sized and reported.
