//! Shenandoah: a heap of equal regions, which may be much smaller than G1's.

use super::align::down_to_power_of_two;
use super::inputs::Inputs;
use super::sizes::require;
use super::{Heap, Pool, PoolRole, Refusal, ergonomics};
use crate::jvm::{Flag, Value};
use crate::units::{KIB, MIB};

const TARGET_REGIONS: u64 = 2048;
const MIN_REGIONS: u64 = 10;
const MIN_REGION: u64 = 256 * KIB;
const MAX_REGION: u64 = 32 * MIB;

pub fn heap(inputs: &Inputs<'_>) -> Result<Heap, Refusal> {
    let mode = inputs.launch.setting(Flag::ShenandoahGCMode);
    let is_generational_mode = mode.is_some_and(|mode| mode.value == Value::Word("generational"));
    let mut sizes = ergonomics::choose(inputs, MAX_REGION);
    if is_generational_mode {
        sizes.align_max(inputs.card_table_alignment());
    }
    let region = region(inputs, sizes.max)?;
    sizes.settle(inputs, region)?;
    let pools = match is_generational_mode {
        true => vec![
            Pool::new("Shenandoah Young Gen", PoolRole::Young, sizes.max),
            Pool::new("Shenandoah Old Gen", PoolRole::Old, sizes.max),
        ],
        false => vec![Pool::new("Shenandoah", PoolRole::Whole, sizes.max)],
    };
    Ok(Heap { is_generational_mode, ..sizes.into_heap(inputs, region, pools)? })
}

fn region(inputs: &Inputs<'_>, max: u64) -> Result<u64, Refusal> {
    let automatic = (max / TARGET_REGIONS).clamp(MIN_REGION, MAX_REGION);
    let region = inputs.number(Flag::ShenandoahRegionSize).unwrap_or(automatic);
    let is_in_range = (MIN_REGION..=MAX_REGION).contains(&region);
    require(is_in_range, Flag::ShenandoahRegionSize, "is not between 256 KiB and 32 MiB")?;
    require(region <= max / MIN_REGIONS, Flag::MaxHeapSize, "is too small for ten regions")?;
    Ok(down_to_power_of_two(region.next_multiple_of(inputs.page())))
}
