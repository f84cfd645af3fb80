"""Draws lives: what an application keeps alive over time, and how it leaks. Sizes are in MiB, and times in seconds."""

import math
import random
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field

MINUTE, HOUR, DAY = 60, 3600, 86400
SHAPES = ["even", "waves", "steps", "late", "faster", "sawtooth"]
HABITS = ["sessions", "cache", "batches", "sawtooth", "rush"]
Curve = Callable[[float], float]


@dataclass
class Life:
    seed: int
    # How long a sound life lasts, and roughly when a dying one ends.
    seconds: float
    collector: str
    heap: int
    has_fixed_heap: bool
    # What the JVM uses beside its heap once it is warm, and the limit's room beyond both.
    native: float
    spare: float
    # MiB a second, at the average traffic.
    allocation: float
    garbage_promotion: float
    # What is always alive, and the most that each habit adds.
    base: float
    habits: dict[str, float] = field(default_factory=dict)
    # heap, malloc, metaspace or threads. `touch` is a heap that does not fit in the limit. Empty for a sound life.
    dies_of: str = ""
    shape: str = "even"
    # Traffic swings by these shares.
    daily: float = 0.0
    weekend: float = 0.0
    wave: float = 0.0
    wave_period: float = HOUR
    jdk: int = 17

    @property
    def old_max(self) -> float:
        return self.heap if self.collector == "G1" else self.heap * 2 / 3

    @property
    def grows_before_collecting(self) -> bool:
        """Whether the old generation expands to its maximum with no full collection. Older JDKs collect it before each expansion."""
        return self.jdk >= {"Parallel": 21, "Serial": 25}[self.collector]

    @property
    def is_crowded(self) -> bool:
        """Whether it can keep more than 70% of its old generation alive without a leak. A warning is then fair, but a page is not."""
        return self.base + sum(self.habits.values()) > 0.7 * self.old_max

    def __str__(self) -> str:
        fate = f"{self.shape} {self.dies_of}" if self.dies_of else "sound"
        habits = " ".join(f"{name} {size / self.old_max:.0%}" for name, size in {"base": self.base, **self.habits}.items())
        return f"{self.seed}: {fate}, {self.seconds / HOUR:.1f} h, JDK {self.jdk}, {self.collector} {self.heap} MiB, {habits}"


def log_uniform(dice: random.Random, least: float, most: float) -> float:
    return math.exp(dice.uniform(math.log(least), math.log(most)))


def draw(seed: int) -> Life:
    dice = random.Random(seed)
    heap = dice.choice([256, 384, 512, 1024, 2048, 4096])
    life = Life(
        seed=seed,
        seconds=log_uniform(dice, 40 * MINUTE, 14 * DAY),
        collector=dice.choices(["G1", "Serial", "Parallel"], [5, 3, 2])[0],
        heap=heap,
        has_fixed_heap=dice.random() < 0.4,
        native=dice.uniform(70, 260),
        spare=dice.uniform(0.15, 0.6) * max(heap / 2, 400),
        allocation=heap / log_uniform(dice, 15, 300),
        garbage_promotion=heap / log_uniform(dice, 10 * MINUTE, 2 * DAY),
        base=0,
        daily=dice.choice([0, 0.3, 0.6, 0.9]),
        weekend=dice.choice([0, 0.3, 0.7]),
        wave=dice.choice([0, 0, 0.3, 0.7]),
        wave_period=dice.uniform(10, 60) * MINUTE,
    )
    if dice.random() < 0.5:
        life.dies_of = dice.choices(["heap", "malloc", "metaspace", "threads", "touch"], [11, 5, 2, 1, 1])[0]
        life.shape = dice.choice(SHAPES)
    # At its fullest, and without a leak, the application keeps this much alive.
    peak = life.old_max * dice.uniform(0.15, 0.5 if life.dies_of == "heap" else 0.7)
    names = dice.sample(HABITS, dice.randint(0, 3))
    if life.shape == "sawtooth" and life.dies_of == "heap" and "sawtooth" not in names:
        names.append("sawtooth")
    weights = {name: dice.uniform(0.3, 1) for name in ["base", *names]}
    if not life.dies_of and dice.random() < 0.2:
        # One habit fills most of the old generation, which looks like a leak until it stops.
        peak = life.old_max * dice.uniform(0.7, 0.85)
        weights = {"base": dice.uniform(0.1, 0.5), dice.choice(HABITS): 1.0}
    life.habits = {name: peak * weight / sum(weights.values()) for name, weight in weights.items()}
    life.base = life.habits.pop("base")
    if life.dies_of == "touch":
        life.shape, life.has_fixed_heap, life.collector = "even", True, dice.choice(["Serial", "Parallel"])
        life.base, life.habits = life.old_max * dice.uniform(0.05, 0.2), {}
        life.spare = -life.old_max * dice.uniform(0.1, 0.4)
        life.garbage_promotion = (life.old_max + life.spare - life.base) / life.seconds
    life.jdk = dice.choice([17, 21, 25])
    return life


def traffic(life: Life, dice: random.Random) -> Curve:
    """About 1 on average, and at most 2."""
    start, phase = dice.uniform(0, 7 * DAY), dice.uniform(0, math.tau)

    def at(time: float) -> float:
        day = 1 + life.daily * math.sin(math.tau * (time + start) / DAY)
        week = 1 - life.weekend if (time + start) % (7 * DAY) > 5 * DAY else 1
        return min(2.0, day * week * (1 + life.wave * math.sin(math.tau * time / life.wave_period + phase)))

    return at


def habit(name: str, dice: random.Random) -> Curve:
    """The share of the habit's size that is alive."""
    if name == "cache":
        fill = log_uniform(dice, 5 * MINUTE, 12 * HOUR)
        if dice.random() < 0.5:
            return lambda time: min(1.0, time / fill)
        return lambda time: 1 - math.exp(-2 * time / fill)
    if name == "sawtooth":
        return sawtooth(dice)
    if name == "rush":
        # Sessions pile up until the first ones expire, and again after the traffic has doubled.
        timeout, doubles_at = dice.uniform(10, 30) * MINUTE, log_uniform(dice, 10 * MINUTE, 12 * HOUR)
        return lambda time: (min(1.0, time / timeout) + min(1.0, max(0.0, time - doubles_at) / timeout)) / 2
    period = dice.choice([15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY])
    length, start = min(period / 3, log_uniform(dice, MINUTE, HOUR)), dice.uniform(0, period)
    return lambda time: min(1.0, 2 * since / length) if time > start and (since := (time - start) % period) < length else 0.0


def sawtooth(dice: random.Random) -> Curve:
    period = log_uniform(dice, 3 * MINUTE, 20 * MINUTE)
    return lambda time: time % period / period


def leak(life: Life, dice: random.Random) -> Curve:
    """The share of the room that has leaked. It is about 1 after `life.seconds`."""
    seconds = life.seconds
    if life.shape == "waves":
        period = dice.uniform(0.2, 0.6) * seconds if seconds < 3 * DAY else DAY
        phase, depth = dice.uniform(0, math.tau), dice.uniform(0.6, 1) * period / math.tau
        return lambda time: (time + depth * (math.sin(math.tau * time / period + phase) - math.sin(phase))) / seconds
    if life.shape == "steps":
        count, is_regular = dice.randint(8, 40), dice.random() < 0.5
        times, totals = [0.0], [0.0]
        while totals[-1] < 2:
            times.append(times[-1] + seconds / count * (1 if is_regular else dice.uniform(0.2, 1.8)))
            totals.append(totals[-1] + (1 if is_regular else dice.uniform(0.5, 1.5)) / count)
        return lambda time: totals[bisect_right(times, time) - 1]
    if life.shape == "late":
        length = max(20 * MINUTE, seconds * dice.uniform(0.1, 0.5))
        return lambda time: max(0.0, 1 + (time - seconds) / length)
    if life.shape == "faster":
        power = dice.uniform(1.5, 3)
        return lambda time: math.pow(time / seconds, power)
    if life.shape == "sawtooth" and life.dies_of != "heap":
        tooth, height = sawtooth(dice), dice.uniform(0.1, 0.3)
        return lambda time: (1 - height) * time / seconds + height * tooth(time)
    return lambda time: time / seconds
