//! JVMs that were in no danger.

use super::Replay;
use crate::support::MIB;

#[test]
fn heap_growing_misses_a_heap_that_only_seems_to_leak() {
    let shapes =
        ["promoted-garbage", "sawtooth", "touched-slowly", "cache-that-saturates", "cycle"];
    for name in shapes {
        let replay = Replay::of(name);
        replay.assert_never("heap-growing");
        assert_eq!(replay.alarms(), [0; 0], "{name}");
    }
}

#[test]
fn off_heap_growing_misses_warm_up_and_the_page_cache() {
    for name in ["warm-up", "page-cache"] {
        let replay = Replay::of(name);
        replay.assert_never("off-heap-growing");
        assert_eq!(replay.alarms(), [0; 0], "{name}");
    }
}

/// While a cache fills at a steady pace, nothing tells it from a leak. This one is full at 0.54.
#[test]
fn young_growth_starts_no_alarm_and_clears_soon_after_it_stops() {
    let replay = Replay::of("cache-that-fills");
    let is_growing = |share| replay.at(share)["growth"]["heap"].is_f64();
    assert_eq!([0.5, 0.65].map(is_growing), [true, false]);
    assert_eq!(replay.alarms(), [0; 0]);
}

/// The truth is what Shop counted at the end, and the JVM's own objects take about 1.5 MiB more.
#[test]
fn the_live_set_leaves_out_promoted_garbage() {
    for (name, truth, most) in [("promoted-garbage", 48.0, 1.4), ("promoted-garbage-g1", 47.0, 1.6)]
    {
        let replay = Replay::of(name);
        for poll in &replay.polls[replay.polls.len() * 2 / 3..] {
            let ratio = poll["live_set"].as_f64().unwrap() / ((truth + 1.5) * MIB as f64);
            assert!((0.9..most).contains(&ratio), "{name}: {ratio} at {poll}");
        }
    }
}

/// Each had a small initial heap, so a concurrent cycle ran while Shop was loading its data.
#[test]
fn what_is_loaded_after_a_concurrent_cycle_is_not_taken_for_garbage() {
    for (name, truth) in [("cycle-while-loading-g1", 39.0), ("cycle-while-loading-cms", 27.0)] {
        let live_set = Replay::of(name).at(0.5)["live_set"].as_f64().unwrap();
        let ratio = live_set / ((truth + 1.5) * MIB as f64);
        assert!((0.9..1.4).contains(&ratio), "{name}: {ratio}");
    }
}
