//! Lives of hours, on simple simulations of Parallel, Serial and G1.

use serde_json::json;

use super::{PAGE, Replay, holds, seconds};
use crate::support::jvmfit;

const OLD_MIB: f64 = 2048.0;
const EDEN_MIB: u64 = 512;

/// There is a young collection every 5 seconds, which promotes what `live_mib` has gained and some
/// garbage. A full collection follows when the old generation is full. The life ends after `minutes`.
fn life(minutes: u64, garbage_mib_a_minute: f64, live_mib: impl Fn(f64) -> f64) -> [Replay; 2] {
    let (eden, old_max) = (EDEN_MIB << 10, (OLD_MIB as u64) << 10);
    let max = eden + old_max;
    let options = [format!("-Xmx{max}k"), format!("-Xmn{eden}k"), "-XX:+UseParallelGC".into()];
    let mut lines = vec![json!({"jvm": {"jdk": "17.0.18", "limit": null, "options": options}})];
    let (mut old, mut live, mut full) = (0.0, 0.0, 0);
    for young in 1..=minutes * 12 {
        let before = std::mem::replace(&mut live, live_mib(young as f64 / 12.0));
        old += (live - before).max(0.0) + garbage_mib_a_minute / 12.0;
        let is_full = old > OLD_MIB;
        if is_full {
            (old, full) = (live, full + 1);
        }
        let pools =
            json!([[0, eden, eden, 0], [0, 0, 0, 0], [1, old_max, old_max, (old * 1024.0) as u64]]);
        let totals = json!([[young, young * 10], null, [full, full * 500]]);
        let counters = json!([totals, [2 * u8::from(is_full), 0, 0], null, [50, 9000, null, eden]]);
        lines.push(json!({"poll": [young * 5000, [[1, [max, max], pools, null], counters, null]]}));
    }
    // As polled every 5 and every 60 seconds.
    [(1, "--every=12"), (12, "--every=1")].map(|(step, every)| {
        let lines = lines[..1].iter().chain(lines[1..].iter().step_by(step));
        Replay::run(&lines.map(|line| format!("{line}\n")).collect::<String>(), &[every])
    })
}

#[test]
fn the_garbage_before_the_first_full_collection_is_neither_growth_nor_a_peak() {
    for replay in life(400, 12.0, |_| 200.0) {
        assert_eq!(replay.alarms(), [0; 0]);
        assert!((260..=764).contains(&replay.needed_mib()), "{}", replay.needed_mib());
    }
}

#[test]
fn a_rise_of_five_hours_that_leaves_most_of_the_heap_free_raises_no_alarm() {
    for replay in life(480, 100.0, |minute| 200.0 + minute.min(300.0)) {
        assert_eq!(replay.alarms(), [0; 0]);
    }
}

#[test]
fn a_spike_does_not_delay_the_warning_of_a_later_leak() {
    let leak = |minute: f64| 200.0 + 10.0 * (minute - 240.0).max(0.0);
    let spike = |minute| leak(minute) + if (60.0..61.0).contains(&minute) { 1700.0 } else { 0.0 };
    for (calm, spiked) in life(420, 200.0, leak).iter().zip(life(420, 200.0, spike)) {
        let minutes = [calm, &spiked].map(|life| life.left_at("heap-growing") * 420.0);
        assert!(minutes[0] >= 60.0 && (minutes[0] - minutes[1]).abs() <= 10.0, "{minutes:?}");
    }
}

#[test]
fn a_slow_leak_is_info_first_and_is_paged_for_only_near_its_end() {
    for replay in life(1440, 20.0, |minute| 200.0 + 1.35 * minute) {
        let first = |has: &dyn Fn(&serde_json::Value) -> bool| {
            seconds(replay.polls.iter().find(|poll| has(poll)).unwrap()) / 60.0
        };
        let info = first(&|poll| poll["findings"].to_string().contains("heap-growing"));
        let warning = first(&|poll| holds("heap-growing", poll));
        assert!(info + 60.0 < warning && warning < 960.0, "{info} {warning}");
        // The old generation is full at minute 1,369.
        assert!(replay.polls[..1340].iter().all(|poll| !holds(PAGE, poll)));
    }
}

/// Serial, polled once a minute. Each poll follows a full collection, and sees new objects in eden.
fn serial_life(minutes: u64, live_mib: impl Fn(u64) -> u64) -> Replay {
    let (eden, old_max) = (EDEN_MIB << 10, (OLD_MIB as u64) << 10);
    let max = eden + old_max;
    let options = [format!("-Xmx{max}k"), format!("-Xmn{eden}k"), "-XX:+UseSerialGC".into()];
    let header = json!({"jvm": {"jdk": "17.0.18", "limit": null, "options": options}});
    let mut recording = header.to_string();
    for minute in 1..=minutes {
        let (old, new_objects) = (live_mib(minute) << 10, minute * 37 % 100 * eden / 100);
        let pools = json!([[0, eden, eden, new_objects], [0, 0, 0, 0], [1, old_max, old_max, old]]);
        let totals = json!([[30, 300], null, [minute, minute * 500]]);
        let counters = json!([totals, [2, 0, 0], null, [50, 9000, null, eden]]);
        let sample = json!([[0, [max, max], pools, null], counters, null]);
        recording += &format!("\n{}", json!({"poll": [minute * 60_000, sample]}));
    }
    Replay::run(&recording, &[])
}

#[test]
fn new_objects_in_eden_are_not_alive_although_the_old_generation_is_nearly_full() {
    let replay = serial_life(120, |_| 2000);
    assert!(replay.polls.iter().all(|poll| poll["live_set_low"].as_u64() <= Some(2000 << 20)));
}

/// Each rises by 48 MiB a minute, until the old generation is full at minute 90.
#[test]
fn a_rise_that_fills_the_old_generation_is_paged_for_unless_it_is_as_short_as_a_batch() {
    let pages = |minutes: u64| {
        let replay = serial_life(90, |minute| 2046 - 48 * minutes.min(90 - minute));
        holds(PAGE, replay.at(1.0))
    };
    assert_eq!([10, 20].map(pages), [false, true]);
}

/// What G1 shows at one poll, in MiB.
struct G1Poll {
    eden: u64,
    old: u64,
    young_collections: u64,
    /// Remark and Cleanup, which JDK 8 does not count.
    pauses: Option<u64>,
}

/// A heap of 4 GiB, polled once a minute. `None` is a poll at which the counters cannot be read.
fn g1_life(jdk: &str, minutes: u64, poll: impl Fn(u64) -> Option<G1Poll>) -> Replay {
    let max = 4096 << 10;
    let options = ["-Xmx4g", "-XX:+UseG1GC"];
    let mut recording = json!({"jvm": {"jdk": jdk, "limit": null, "options": options}}).to_string();
    for minute in 0..minutes {
        let sample = match poll(minute) {
            Some(G1Poll { eden, old, young_collections, pauses }) => {
                let pools = json!([
                    [0, null, 400 << 10, eden << 10],
                    [0, null, 0, 0],
                    [1, max, max - (400 << 10), old << 10]
                ]);
                let totals =
                    json!([[young_collections, 0], pauses.map(|count| [count, 0]), [0, 0]]);
                let counters = json!([totals, [0, 0, 0], null, [50, 9000, null, 400 << 10]]);
                json!([[3, [max, max], pools, null], counters, null])
            }
            None => json!([null, [[null, null, null], null, null, [null, null, null, null]], null]),
        };
        recording += &format!("\n{}", json!({"poll": [minute * 60_000, sample]}));
    }
    Replay::run(&recording, &[])
}

/// 200 MiB are alive, as the cycle in the second hour shows.
#[test]
fn the_garbage_that_g1_has_when_first_seen_is_not_alive_on_any_jdk() {
    for jdk in ["8u472", "17.0.18"] {
        let replay = g1_life(jdk, 600, |minute| {
            let pauses = (jdk != "8u472").then_some(if minute < 100 { 8 } else { 10 });
            let old = if minute < 100 { 1600 + minute / 10 } else { 190 + minute / 10 };
            Some(G1Poll { eden: 100, old, young_collections: 5000 + 5 * minute, pauses })
        });
        assert!((260..=764).contains(&replay.needed_mib()), "{jdk}: {}", replay.needed_mib());
    }
}

#[test]
fn the_eden_of_a_quiet_g1_is_not_alive() {
    let replay = g1_life("17.0.18", 390, |minute| {
        let (eden, young_collections) = (minute % 200 * 2, 3 + minute / 200);
        let old = if minute == 0 { 20 } else { 41 };
        Some(G1Poll {
            eden,
            old,
            young_collections: young_collections + minute.min(1),
            pauses: Some(0),
        })
    });
    assert!(replay.needed_mib() <= 208, "{}", replay.needed_mib());
}

#[test]
fn what_g1_loads_after_its_only_cycle_is_alive() {
    let replay = g1_life("17.0.18", 120, |minute| {
        let (old, pauses) = (if minute < 4 { 32 } else { 109 }, Some(2 * minute.min(1)));
        Some(G1Poll { eden: 100, old, young_collections: 30 + 5 * minute, pauses })
    });
    assert!(replay.needed_mib() >= 2 * 109, "{}", replay.needed_mib());
}

#[test]
fn polls_that_cannot_be_read_do_not_end_a_warning() {
    let replay = g1_life("17.0.18", 380, |minute| {
        let (old, young_collections) = (200 + 10 * minute, 30 + 5 * minute);
        let poll = G1Poll { eden: 10, old, young_collections, pauses: Some(2 * minute) };
        (!(300..303).contains(&minute)).then_some(poll)
    });
    assert!(replay.polls[260..].iter().all(|poll| holds("heap-growing", poll)));
}

#[test]
fn polls_that_are_out_of_order_are_refused() {
    let recording = super::recording("warm-up");
    let lines: Vec<&str> = recording.lines().collect();
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, [lines[0], lines[9], lines[8]].join("\n")).unwrap();
    let output = jvmfit().arg("replay").stdin(input.reopen().unwrap()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("line 3: its time is out of order"));
}
