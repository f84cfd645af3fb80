"""Replays simulated lives, and scores the pages and the warnings. `run` says how to use it."""

import argparse
import gzip
import json
import os
import statistics
import subprocess
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import jvm
from lives import DAY, HOUR, MINUTE, SHAPES, Life, draw

PROJECT = Path(__file__).resolve().parents[2]
JVMFIT = os.environ.get("JVMFIT", str(PROJECT / "target/release/jvmfit"))
PAGE = "will-run-out-soon"
WARNINGS = {PAGE, "heap-growing", "off-heap-growing", "heap-nearly-full", "heap-ran-full", "gc-thrashing", "metaspace-near-cap",
            "direct-memory-near-cap", "threads-near-cap", "malloc-retention"}

# Recordings of real JVMs, each with the life that imitates it.
TWINS = {
    "leak-follows-traffic": Life(1, 40 * MINUTE, "Parallel", 256, False, 30, 226, 4, 0.05, 26, {}, "heap", "waves"),
    "leak-under-sawtooth": Life(2, 44 * MINUTE, "G1", 384, False, 40, 216, 8, 0.05, 45, {"sawtooth": 130}, "heap", "sawtooth"),
    "malloc-leak-in-bursts": Life(3, 64 * MINUTE, "G1", 128, False, 55, 249, 5, 0.1, 38, {}, "malloc", "steps"),
    "spring-heap-slowly-touched": Life(4, 43 * MINUTE, "Serial", 448, True, 195, -83, 2.5, 0.065, 40, {}, "touch"),
    "map-leak": Life(5, 50 * MINUTE, "Serial", 192, False, 100, 124, 2, 0.005, 12, {}, "heap"),
    "table-leak": Life(6, 55 * MINUTE, "Parallel", 320, False, 70, 154, 1, 0.005, 5, {}, "heap"),
    "session-leak": Life(7, 54 * MINUTE, "G1", 288, False, 110, 146, 2, 0.005, 15, {}, "heap"),
    "sessions-follow-a-wave": Life(8, 58 * MINUTE, "G1", 384, False, 35, 221, 6, 0.1, 66, {"sessions": 190}, wave=0.9, wave_period=40 * MINUTE),
    "spring-traffic-doubles": Life(9, 57 * MINUTE, "G1", 384, False, 200, 184, 4, 0.02, 35, {"cache": 150}),
    # These two seeds draw a cache that fills evenly, and as fast as the real one did.
    "spring-sessions-of-30-minutes": Life(95, 50 * MINUTE, "G1", 256, False, 150, 154, 1, 0.02, 27, {"cache": 128}),
    "table-that-fills": Life(60, 50 * MINUTE, "G1", 256, False, 70, 154, 1, 0.02, 10, {"cache": 179}),
    "spring-faster-leak": Life(12, 38 * MINUTE, "Parallel", 256, False, 150, 170, 1, 0.002, 18, {}, "heap", "faster", jdk=21),
    "parallel-21-leak": Life(13, 39 * MINUTE, "Parallel", 256, False, 150, 170, 1, 0.002, 18, {}, "heap", jdk=21),
    "parallel-21-leak-in-a-fixed-heap": Life(14, 44 * MINUTE, "Parallel", 256, True, 150, 170, 1, 0.002, 18, {}, "heap", jdk=21),
    "parallel-21-slow-leak": Life(18, 102 * MINUTE, "Parallel", 320, False, 70, 250, 0.55, 0.0005, 6, {}, "heap", "faster", jdk=21),
    "spring-slow-leak-in-steps": Life(19, 104 * MINUTE, "G1", 320, False, 150, 170, 1, 0.002, 25, {}, "heap", "steps", jdk=25),
    "spring-slow-late-malloc-leak": Life(20, 107 * MINUTE, "Serial", 128, False, 150, 170, 1, 0.002, 25, {}, "malloc", "late"),
    "parallel-21-sessions": Life(15, 50 * MINUTE, "Parallel", 256, False, 150, 170, 1, 0.07, 60, jdk=21),
    "serial-25-late-leak": Life(16, 41 * MINUTE, "Serial", 256, False, 70, 250, 1, 0.002, 8, {}, "heap", "late", jdk=25),
    "faster-table-leak": Life(17, 42 * MINUTE, "Serial", 320, False, 70, 250, 1, 0.002, 8, {}, "heap", "faster", jdk=21),
}


@dataclass
class Verdict:
    seconds: float
    # For how many seconds before the end it held without a break. None if it never held.
    page: float | None
    warning: float | None
    # Whether a page resolved before the end.
    has_paged_early: bool


def judge(recording: str, seconds: float, every: int) -> Verdict:
    replay = subprocess.run([JVMFIT, "replay", f"--every={every}"], input=recording, capture_output=True, text=True, check=True)
    polls = [poll for poll in map(json.loads, replay.stdout.splitlines()) if "seconds" in poll]

    def held_for(findings: set[str]) -> float | None:
        since = None
        has_held = False
        for poll in polls:
            if findings.isdisjoint(poll["warnings"]):
                since = None
            elif since is None:
                since, has_held = poll["seconds"], True
        if since is not None:
            return float(seconds - since)
        return 0.0 if has_held else None

    pages = [PAGE in poll["warnings"] for poll in polls]
    return Verdict(seconds, held_for({PAGE}), held_for(WARNINGS), (True, False) in pairwise(pages))


def simulate(life: Life) -> tuple[jvm.Recording, Verdict]:
    recording = jvm.record(life)
    # A page lasts for longer than four polls, so none is missed. Its lead is rounded down.
    return recording, judge(recording.text, recording.seconds, 4)


def share(count: int, of: int) -> str:
    return f"{count} of {of} ({count / max(of, 1):.1%})"


def deciles(values: list[float], form: str) -> str:
    cuts = statistics.quantiles(values, n=10, method="inclusive")
    return ", ".join(format(cuts[index], form) for index in (0, 4, 8))


def print_sound(title: str, verdicts: list[Verdict]) -> None:
    paged = sum(verdict.page is not None for verdict in verdicts)
    warned = sum(verdict.warning is not None for verdict in verdicts)
    print(f"| {title} | {share(paged, len(verdicts))} | {share(warned, len(verdicts))} |")


def print_deaths(title: str, verdicts: list[Verdict]) -> None:
    if len(verdicts) < 2:
        return
    leads = [(verdict.page or 0) / MINUTE for verdict in verdicts]
    warned = [(verdict.warning or 0) / verdict.seconds for verdict in verdicts]
    in_time, early = sum(lead >= 5 for lead in leads), sum(verdict.has_paged_early for verdict in verdicts)
    print(f"| {title} | {share(in_time, len(leads))} | {deciles(leads, '.0f')} | {deciles(warned, '.0%')} | {early} |")


def score(seeds: range) -> None:
    deaths: list[tuple[Life, Verdict]] = []
    sound: list[tuple[Life, Verdict]] = []
    for life in map(draw, seeds):
        recording, verdict = simulate(life)
        if recording.has_died:
            deaths.append((life, verdict))
            if (verdict.page or 0) < 5 * MINUTE:
                print(f"{'no page' if verdict.page is None else f'paged {verdict.page:.0f} s ahead'} in {life}")
        elif life.dies_of:
            print(f"left out, as it did not die: {life}")
        else:
            sound.append((life, verdict))
            if verdict.warning is not None:
                print(f"false {'warning' if verdict.page is None else 'page'} in {life}")
    print("\n| Sound lives | Paged | Warned |\n| --- | --- | --- |")
    print_sound("All", [verdict for _, verdict in sound])
    print_sound("up to 70% alive", [verdict for life, verdict in sound if not life.is_crowded])
    print_sound("70% to 85% alive", [verdict for life, verdict in sound if life.is_crowded])
    print("\n| Deaths | Paged five minutes ahead | Minutes ahead: 10%, median, 90% | Life left at the warning | Also paged earlier |")
    print("| --- | --- | --- | --- | --- |")
    print_deaths("All", [verdict for _, verdict in deaths])
    for shape in SHAPES:
        print_deaths(shape, [verdict for life, verdict in deaths if life.shape == shape])
    for area in ("heap", "malloc", "metaspace", "threads", "touch"):
        print_deaths(area, [verdict for life, verdict in deaths if life.dies_of == area])
    parallel_leaks = [(life, verdict) for life, verdict in deaths if life.dies_of == "heap" and life.collector == "Parallel"]
    late_to_collect = [verdict for life, verdict in parallel_leaks if life.grows_before_collecting]
    print_deaths("heap, under Parallel on JDK 21 or 25", late_to_collect)
    for title, least, most in [("under 1 hour", 0, HOUR), ("1 to 4 hours", HOUR, 4 * HOUR), ("4 hours to 2 days", 4 * HOUR, 2 * DAY), ("over 2 days", 2 * DAY, 99 * DAY)]:
        print_deaths(title, [verdict for _, verdict in deaths if least <= verdict.seconds < most])


def check() -> None:
    def cell(verdict: Verdict) -> str:
        page, warning = ("none" if held is None else f"{held / MINUTE:.0f}" for held in (verdict.page, verdict.warning))
        return f"{verdict.seconds / MINUTE:.0f}, {warning}, {page}"

    print("| Minutes of life, of warning and of page | Real | Simulated |\n| --- | --- | --- |")
    for name, life in TWINS.items():
        text = gzip.decompress((PROJECT / f"tests/suite/replay/recordings/lives/{name}.jsonl.gz").read_bytes()).decode()
        seconds = max(line["poll"][0] for line in map(json.loads, text.splitlines()) if "poll" in line) / 1000
        print(f"| {name} | {cell(judge(text, seconds, 4))} | {cell(simulate(life)[1])} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="run")
    parser.add_argument("action", choices=["score", "check"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1000)
    args = parser.parse_args()
    if args.action == "check":
        check()
    else:
        first = args.seed * 1_000_000
        score(range(first, first + args.count))


if __name__ == "__main__":
    main()
