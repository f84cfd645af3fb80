"""A model of a JVM in a container, which turns a life into the lines that `jvmfit record` would print."""

import json
import math
import random
from dataclasses import dataclass

from lives import DAY, HOUR, MINUTE, Life, habit, leak, log_uniform, traffic

COLLECTOR_NUMBERS = {"Serial": 0, "Parallel": 1, "G1": 3}
YOUNG, OLD, FULL = range(3)
METASPACE, THREADS = 50, 60
JDKS = {17: "17.0.18", 21: "21.0.10", 25: "25.0.2"}
# How long a cycle of G1 marks, and the collections that then free its garbage.
MARKING_SECONDS, MIXED_COLLECTIONS = 5, 3
# A full collection expands the old generation to this multiple of what is alive.
OLD_OVER_ALIVE = {"Serial": 1 / 0.6, "Parallel": 1.2}


class Heap:
    """Eden, a survivor space and an old generation, in MiB."""

    def __init__(self, life: Life, dice: random.Random):
        self.life = life
        self.old_committed = life.old_max if life.has_fixed_heap else life.old_max / 16
        self.eden = self.survivor = self.old = self.overflow = self.resident = self.most_old = self.most_young = 0.0
        # What was alive at the last young collection, and the garbage that the next one will promote.
        self.alive = self.garbage = 0.0
        self.counts, self.pauses, self.latest = [0, 0, 0], [0.0, 0.0, 0.0], YOUNG
        # G1 marks from this size. Its mixed collections leave this much garbage, and take some young ones.
        self.ihop, self.waste = life.heap * dice.uniform(0.45, 0.75), life.heap * dice.uniform(0, 0.05)
        self.to_free, self.mixed_left = 0.0, 0
        if life.collector == "G1":
            self.eden_size, self.capacity = life.heap / 60, life.heap * 0.99
        elif life.collector == "Serial":
            self.eden_size, self.capacity = 0.4 * self.old_committed, life.old_max + 0.4 * life.old_max * 0.98
        else:
            # Under a light load Parallel shrinks eden, to no less than a third of the young generation if that is fixed.
            self.eden_size = life.heap / 3 * (dice.uniform(1 / 3, 0.9) if life.has_fixed_heap else log_uniform(dice, 0.03, 0.35))
            self.capacity = life.old_max + self.eden_size * 0.98

    def run(self, seconds: float, allocated: float, garbage: float, alive: float) -> None:
        self.garbage += garbage
        collections, self.eden = divmod(self.eden + allocated + max(0.0, alive - self.alive), max(1.0, self.eden_size - self.overflow))
        if collections:
            promoted = max(0.0, alive - self.alive) + self.garbage
            self.survivor = min(self.eden_size / 8, 2 * promoted / collections + self.life.heap / 200)
            self.old += promoted
            self.alive, self.garbage = alive, 0.0
            if self.life.collector == "G1":
                self.collect_g1(int(collections), promoted, seconds)
            else:
                self.collect_fixed(int(collections), seconds)
        self.most_old = max(self.most_old, self.old)
        self.most_young = max(self.most_young, self.eden_size * 1.25 if collections else self.eden)
        # For G1, `old_committed` includes the young generation.
        committed = self.old_committed if self.life.collector == "G1" else self.old_committed + 1.25 * self.eden_size
        self.resident = min(self.life.heap, committed, self.most_old + self.most_young)

    def count(self, kind: int, number: int, pause: float, seconds: float) -> None:
        self.counts[kind] += number
        self.pauses[kind] += min(number * pause, 0.9 * seconds)
        self.latest = kind

    def collect_fixed(self, collections: int, seconds: float) -> None:
        life = self.life
        if life.grows_before_collecting:
            self.old_committed = min(life.old_max, max(self.old_committed, self.old + 0.5))
        if self.old < self.old_committed:
            self.count(YOUNG, collections, 0.01, seconds)
        else:
            self.most_old = max(self.most_old, self.old_committed)
            self.old, self.survivor = min(self.alive, life.old_max), 0.0
            self.overflow = self.alive - self.old
            self.count(FULL, collections if self.overflow else 1, self.alive / 500, seconds)
            self.old_committed = min(life.old_max, max(self.old_committed, self.alive * OLD_OVER_ALIVE[life.collector]))
            if life.collector == "Serial":
                self.eden_size = 0.4 * self.old_committed

    def collect_g1(self, collections: int, promoted: float, seconds: float) -> None:
        heap = self.life.heap
        self.count(YOUNG, collections, 0.01, seconds)
        mixed = min(collections, self.mixed_left)
        if mixed:
            freed = self.to_free * mixed / self.mixed_left
            self.old, self.to_free, self.mixed_left = self.old - freed, self.to_free - freed, self.mixed_left - mixed
        elif self.old > self.ihop * self.old_committed / heap:
            self.count(OLD, 2, 0.005, seconds)
            self.to_free, self.mixed_left = max(0.0, self.old - self.alive - self.waste), MIXED_COLLECTIONS
            if seconds > MARKING_SECONDS and collections > MIXED_COLLECTIONS:
                # The cycle ends before the next poll, and leaves what was promoted while it ran.
                floating = promoted * max(MARKING_SECONDS / seconds, MIXED_COLLECTIONS / collections)
                self.old, self.mixed_left = self.old - max(0.0, self.to_free - floating), 0
        if self.old > 0.98 * heap:
            self.count(FULL, 1, self.alive / 1000, seconds)
            self.old, self.survivor, self.mixed_left = self.alive, 0.0, 0
        self.old_committed = min(heap, max(self.old_committed, self.old * 1.7))
        self.eden_size = max(heap / 200, min(0.5 * self.old_committed, 0.6 * (0.95 * self.old_committed - self.old)))

    def row(self) -> str:
        life, (young, old, full) = self.life, (f"[{count},{int(pause * 1000)}]" for count, pause in zip(self.counts, self.pauses, strict=True))
        heap, old_committed, reported = life.heap << 10, self.old_committed, life.heap << 10
        if life.collector == "G1":
            old_committed -= self.eden_size + self.survivor
        else:
            old, reported = "null", heap - heap // 30
        pools = (f"[0,null,{kib(self.eden_size)},{kib(self.eden + self.overflow)}],[0,null,{kib(self.eden_size / 8)},{kib(self.survivor)}],"
                 f"[1,{kib(life.old_max)},{kib(old_committed)},{kib(self.old)}]")
        return f"[{COLLECTOR_NUMBERS[life.collector]},[{heap},{reported}],[{pools}],null],[[{young},{old},{full}],[{self.latest},0,0]"


def kib(mib: float) -> int:
    return max(0, int(mib * 1024))


@dataclass
class Recording:
    text: str
    poll_seconds: int
    seconds: float
    has_died: bool
    collections: list[int]


def record(life: Life) -> Recording:
    dice = random.Random(f"{life.seed} in detail")
    # Long lives are polled less often than by default, to save time.
    step = 5 if life.seconds < 2 * HOUR else 15 if life.seconds < 8 * HOUR else 30 if life.seconds < DAY else 60
    heap, load, leaked = Heap(life, dice), traffic(life, dice), leak(life, dice)
    habits = [(size, habit(name, dice)) for name, size in life.habits.items() if name != "sessions"]
    session_time, loading_time, warming_time = dice.uniform(5, 30) * MINUTE, dice.uniform(20, 180), dice.uniform(2, 20) * MINUTE
    limit, metaspace_cap, thread_cap = life.heap + life.native + life.spare, METASPACE + 0.8 * abs(life.spare), dice.choice([512, 1024])
    rooms = {"heap": heap.capacity - life.base - 0.7 * sum(life.habits.values()), "metaspace": metaspace_cap - METASPACE, "threads": thread_cap - THREADS}
    options = [f"-Xmx{life.heap}m", f"-XX:+Use{life.collector}GC", *[f"-Xms{life.heap}m"] * life.has_fixed_heap]
    cap = kib(metaspace_cap) if life.dies_of == "metaspace" else "null"
    lines = [json.dumps({"jvm": {"jdk": JDKS[life.jdk], "options": options, "limit": int(limit) << 20}})]
    sessions = noise = malloc_noise = 0.0
    time, has_died = 0, False
    while not has_died and time < life.seconds * (3 if life.dies_of else 1):
        time += step
        # The traffic and malloc wander, over some minutes.
        noise += -noise * step / 300 + dice.gauss(0, 0.012) * math.sqrt(step)
        malloc_noise += -malloc_noise * step / 600 + dice.gauss(0, 0.1) * math.sqrt(step)
        now = load(time) * max(0.2, 1 + noise)
        sessions += (min(1.0, now / 2) - sessions) * min(1.0, 2 * step / session_time)
        share = leaked(time) if life.dies_of else 0.0
        lost = {life.dies_of: share * rooms.get(life.dies_of, 0)}
        alive = life.base * min(1.0, time / loading_time) + life.habits.get("sessions", 0) * sessions + lost.get("heap", 0)
        alive += sum(size * curve(time) for size, curve in habits)
        heap.run(step, life.allocation * now * step, life.garbage_promotion * now * step, alive)

        warm = 1 - 0.6 * math.exp(-time / 20) - 0.2 * math.exp(-time / warming_time)
        metaspace, threads = METASPACE * warm + lost.get("metaspace", 0), THREADS + int(10 * sessions + lost.get("threads", 0))
        stacks, malloc = threads * 0.04, (life.native - METASPACE) * warm + malloc_noise
        if life.dies_of == "malloc":
            malloc += share * (life.spare + life.heap / 4)
        total = heap.resident + metaspace + stacks + malloc
        has_died = (alive >= heap.capacity or total >= limit or threads >= thread_cap
                    or (life.dies_of == "metaspace" and metaspace >= metaspace_cap))
        if not has_died:
            counters = f"[{kib(metaspace)},{kib(metaspace)},{cap}],[{threads},9000,null,{kib(heap.eden_size - heap.overflow)}]]"
            areas = f"[{kib(heap.resident)},{kib(stacks)},0,{kib(malloc)},20000,{kib(metaspace)}]"
            memory = f"[[{life.heap << 10},{kib(total)}],null,[{areas},{threads}],[{kib(total)},0,0,0,0,{kib(total)}]]"
            lines.append(f'{{"poll":[{(time - step) * 1000},[{heap.row()},{counters},{memory},[{threads},{thread_cap},0]]]}}')
    return Recording("\n".join(lines), step, time - step, has_died, heap.counts)
