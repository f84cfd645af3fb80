//! Real servers and uneven leaks, recorded at default settings and in real time.

use super::{PAGE, Replay, assert_case, holds, recording, seconds};

fn life(name: &str) -> Replay {
    Replay::run(&recording(&format!("lives/{name}")), &[])
}

#[test]
fn no_sound_life_has_an_alarm() {
    for name in [
        "sessions",
        "cache",
        "bursts",
        "redeploys",
        "backlog",
        "events",
        "jobs",
        "capped",
        "spring-traffic-doubles",
        "parallel-21-sessions",
        // These two rose to over 60% of the heap.
        "spring-sessions-of-30-minutes",
        "sessions-follow-a-wave",
    ] {
        assert_eq!(life(name).alarms(), [0; 0], "{name}");
    }
}

#[test]
fn each_death_is_warned_of_without_a_break_and_then_explained() {
    for (name, finding, share_left, cause) in [
        ("session-leak", "heap-growing", 1.0 / 3.0, "heap_exhausted"),
        ("table-leak", "heap-growing", 1.0 / 3.0, "heap_exhausted"),
        ("node-leak", "heap-growing", 1.0 / 3.0, "heap_exhausted"),
        // Serial first collected its old generation when it was full, which confirmed the leak.
        ("map-leak", "heap-growing", 1.0 / 4.0, "heap_exhausted"),
        ("stream-leak", "off-heap-growing", 1.0 / 3.0, "oom_kill"),
        ("buffer-leak", "direct-memory-near-cap", 1.0 / 3.0, "other"),
        ("thread-leak", "threads-near-cap", 1.0 / 3.0, "other"),
        ("class-leak", "metaspace-near-cap", 1.0 / 3.0, "metaspace_exhausted"),
    ] {
        let replay = life(name);
        let unbroken = replay.polls.iter().rev().take_while(|poll| holds(finding, poll)).count();
        let share = unbroken as f64 / replay.polls.len() as f64;
        assert!(share >= share_left, "{name} held {finding} for its last {share:.2}");
        assert_eq!(replay.post_mortem["cause"], cause, "{name}");
    }
}

/// The minutes before its end at which the life was first paged for. The page must then hold.
fn minutes_of_page(name: &str) -> f64 {
    let polls = life(name).polls;
    let first = polls.iter().position(|poll| holds(PAGE, poll));
    assert_case(PAGE, true, first.is_some(), name);
    let paged = &polls[first.unwrap()..];
    assert!(paged.iter().all(|poll| holds(PAGE, poll)), "{name}");
    (seconds(&paged[paged.len() - 1]) - seconds(&paged[0])) / 60.0
}

#[test]
fn will_run_out_soon_fires_6_to_25_minutes_before_each_death() {
    let even = ["session", "table", "node", "map", "stream", "thread", "class"];
    let uneven = [
        "leak-follows-traffic",
        "leak-under-sawtooth",
        "malloc-leak-in-bursts",
        "spring-heap-slowly-touched",
        "spring-leak-in-waves",
        "faster-leak",
        "faster-table-leak",
        "late-leak",
        "serial-25-late-leak",
        "parallel-21-leak-in-a-fixed-heap",
        "spring-slow-leak-in-steps",
        "spring-slow-leak-doubles",
        "spring-slow-late-malloc-leak",
    ];
    for name in even.map(|kind| format!("{kind}-leak")).into_iter().chain(uneven.map(Into::into)) {
        let minutes = minutes_of_page(&name);
        assert!((6.0..=25.0).contains(&minutes), "{name}: {minutes}");
    }
}

/// Nothing shows that what grows in `buffer-leak` is direct buffers.
#[test]
fn will_run_out_soon_misses_a_wave_of_traffic_and_a_guess() {
    life("sessions-follow-a-wave").assert_never(PAGE);
    life("buffer-leak").assert_never(PAGE);
}

/// They rose for 40 minutes, and stopped at 70% of the heap.
#[test]
fn sessions_that_pile_up_to_most_of_the_heap_are_not_paged_for() {
    life("spring-sessions-double").assert_never(PAGE);
}

/// Its rows stopped at 74% of the heap in minute 38, and garbage set a new peak some minutes later.
#[test]
fn a_table_that_has_stopped_growing_is_not_paged_for() {
    life("table-that-fills").assert_never(PAGE);
}

/// Their full collections left at most 58% and 43% of the heap.
#[test]
fn bursts_of_garbage_are_not_taken_for_a_leak() {
    life("cache-with-bursts-of-garbage").assert_never(PAGE);
    assert_eq!(life("sessions-with-bursts-of-garbage").alarms(), [0; 0]);
}

/// The old generation of `parallel-21-sessions` fills in the same way, but with garbage.
#[test]
fn a_leak_is_paged_for_within_a_minute_of_the_full_collection_that_shows_it() {
    for name in ["parallel-21-leak", "parallel-21-slow-leak"] {
        let polls = life(name).polls;
        let first = |finding| seconds(polls.iter().find(|poll| holds(finding, poll)).unwrap());
        let delay = first(PAGE) - first("heap-nearly-full");
        assert!((0.0..=60.0).contains(&delay), "{name}: {delay}");
    }
}

/// It had 58 MiB alive. The rest of its old generation was garbage that no collection had seen.
#[test]
fn a_heap_that_is_only_touched_is_not_called_a_leak() {
    let replay = life("spring-heap-slowly-touched");
    replay.assert_never("heap-growing");
    let told = replay.post_mortem.to_string();
    assert!(!told.contains("Find out why") && !told.contains("live set"), "{told}");
    assert!(replay.polls.iter().all(|poll| poll["growth"]["heap"].is_null()));
}

#[test]
fn a_leak_is_paged_for_in_time_if_the_exporter_starts_twelve_minutes_before_the_death() {
    let text = recording("lives/table-leak");
    let lines = Vec::from_iter(text.lines().map(|line| line.parse::<serde_json::Value>().unwrap()));
    let end = lines.iter().filter_map(|line| line["poll"][0].as_u64()).max().unwrap();
    let (start, mut late) = (end - 12 * 60_000, String::new());
    for mut line in lines {
        if let Some(millis) = line["poll"][0].as_u64() {
            let Some(since) = millis.checked_sub(start) else { continue };
            line["poll"][0] = since.into();
        }
        late += &format!("{line}\n");
    }
    let replay = Replay::run(&late, &[&format!("--age={}", start / 1000)]);
    let minutes = replay.polls.iter().filter(|poll| holds(PAGE, poll)).count() as f64 / 12.0;
    assert!(minutes >= 5.0, "{minutes}");
    assert_eq!(replay.post_mortem["filled_by"], "leak");
}
