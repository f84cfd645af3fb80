//! Epsilon: one space, which is never collected.

use super::inputs::Inputs;
use super::{Heap, Pool, PoolRole, Refusal, ergonomics};

pub fn heap(inputs: &Inputs<'_>) -> Result<Heap, Refusal> {
    let page = inputs.page();
    let mut sizes = ergonomics::choose(inputs, page);
    sizes.settle(inputs, page)?;
    let pools = vec![Pool::new("Epsilon Heap", PoolRole::Whole, sizes.max)];
    sizes.into_heap(inputs, page, pools)
}
