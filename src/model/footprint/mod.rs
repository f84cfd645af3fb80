//! What the container needs once the heap is full, and the sizes that are safe.
