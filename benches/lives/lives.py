"""The lives of the benchmark. Sizes are in MiB, and no JVM has an option that is not listed here."""

import random
from dataclasses import dataclass, replace

# How long a sound life lasts, and the longest that a dying one may take.
SOUND_MINUTES, DYING_MINUTES = 50, 56
KIB_KEPT = {"session": 8.6, "cart": 8.0, "record": 8.5, "stream": 96, "proxy": 90}


@dataclass(frozen=True)
class Life:
    name: str
    server: str
    jdk: str
    collector: str
    heap: int
    limit: int
    # See Load.java.
    keep: str
    size: int
    rate: float
    shape: str = "even"
    burst_minutes: int = 0
    # What it runs out of, as the `resource` label has it. Empty for a sound life.
    dies_of: str = ""
    options: str = ""
    pids_limit: int = -1
    # How many times as long its life and the shape of its load take.
    stretch: float = 1

    @property
    def seconds(self) -> int:
        return int((DYING_MINUTES if self.dies_of else SOUND_MINUTES) * 60 * self.stretch)

    def stretched(self, times: float) -> "Life":
        """A leak takes longer to kill it. Sessions and caches keep their sizes."""
        return replace(self, stretch=times, rate=self.rate / times if self.dies_of else self.rate)


def leak(kind: str, mib: float) -> float:
    """The requests a second that leak this much in 40 minutes."""
    return round(mib * 1024 / KIB_KEPT[kind] / (40 * 60), 3)


JDK11, JDK17, JDK21, JDK25 = "11.0.30", "17.0.18", "21.0.10", "25.0.2"

# Chosen to be hard. Three of the sound ones fill over 60% of the heap.
CHOSEN = [
    Life("spring-sessions-of-30-minutes", "spring", JDK25, "G1", 256, 560, "session", 1800, 7.6),
    Life("spring-sessions-in-steps", "spring", JDK21, "Parallel", 320, 608, "session", 600, 13, "steps"),
    Life("sessions-double", "tomcat", JDK17, "G1", 256, 512, "session", 720, 14, "doubles"),
    Life("sessions-in-waves", "jetty", JDK17, "Serial", 320, 576, "session", 300, 13, "waves", burst_minutes=9),
    Life("table-that-fills", "h2", JDK21, "G1", 256, 480, "record", 20000, 10),
    Life("jobs-faster", "zookeeper", JDK21, "Shenandoah", 320, 576, "record", 9000, 6, "faster"),
    Life("cache-fills-late", "tomcat", JDK25, "Serial", 256, 480, "cache", 11000, 9, "late"),
    Life("spring-late-leak", "spring", JDK17, "G1", 224, 544, "cart", 0, leak("cart", 190), "late", dies_of="heap"),
    Life("spring-faster-leak", "spring", JDK21, "Parallel", 256, 576, "cart", 0, leak("cart", 170), "faster", dies_of="heap"),
    Life("spring-stream-leak-in-waves", "spring", JDK25, "G1", 128, 480, "stream", 0, leak("stream", 270), "waves", dies_of="limit"),
    Life("spring-heap-touched-in-waves", "spring", JDK17, "Serial", 448, 480, "session", 300, 10, "waves", dies_of="limit", options="-Xms448m"),
    Life("leak-in-steps", "tomcat", JDK11, "G1", 192, 448, "cart", 0, leak("cart", 180), "steps", dies_of="heap"),
    Life("table-leak-in-waves", "h2", JDK21, "Serial", 256, 480, "record", 0, leak("record", 240), "waves", dies_of="heap"),
    Life("node-leak-doubles", "zookeeper", JDK25, "Z", 256, 544, "record", 0, leak("record", 230), "doubles", dies_of="heap"),
    Life("class-leak-in-steps", "tomcat", JDK17, "G1", 160, 512, "proxy", 0, leak("proxy", 105), "steps", dies_of="metaspace",
         options="-XX:MaxMetaspaceSize=128m"),
    Life("thread-leak-in-waves", "jetty", JDK21, "G1", 160, 512, "executor", 0, 0.15, "waves", dies_of="threads", pids_limit=400),
]

SHAPES = ["even", "waves", "steps", "late", "doubles"]
# How far above their average the sessions get under each shape.
SESSION_PEAKS = {"even": 1.0, "waves": 1.3, "steps": 1.15, "late": 1.54, "doubles": 1.43}


def draw(seed: int) -> list[Life]:
    """Ten sound lives and ten dying ones, with about the odds of the simulation, but none above 70% alive."""
    dice = random.Random(seed)
    return [draw_sound(dice, f"sound-{number}") for number in range(10)] + [draw_dying(dice, f"dying-{number}") for number in range(10)]


def draw_runtime(dice: random.Random) -> tuple[str, str, int]:
    return dice.choice([JDK17, JDK21, JDK25]), dice.choices(["G1", "Serial", "Parallel"], [5, 3, 2])[0], dice.choice([256, 320, 384])


def alive_at_rest(server: str) -> int:
    return 30 if server == "spring" else 12


def draw_sound(dice: random.Random, name: str) -> Life:
    jdk, collector, heap = draw_runtime(dice)
    server, shape = dice.choice(["spring", "spring", "tomcat", "jetty", "h2", "zookeeper"]), dice.choice(SHAPES)
    old_max = heap if collector == "G1" else heap * 2 / 3
    # With what the server adds, each object that is kept takes about 10 KiB.
    objects = int(max(10, old_max * dice.uniform(0.15, 0.7) - alive_at_rest(server)) * 1024 / 10)
    keep = "record" if server in ("h2", "zookeeper") else "session" if server == "spring" else dice.choice(["session", "cache"])
    if keep == "session":
        size = dice.choice([600, 900, 1800])
        # Expired sessions are removed every minute, or every ten by Jetty.
        rate = objects / (size + (600 if server == "jetty" else 60)) / SESSION_PEAKS[shape]
    else:
        size, rate = objects, objects / (dice.uniform(10, 40) * 60)
    return Life(f"{name}-{keep}-{shape}", server, jdk, collector, heap, heap + 320, keep, size, round(rate, 3), shape)


def draw_dying(dice: random.Random, name: str) -> Life:
    jdk, collector, heap = draw_runtime(dice)
    area, shape = dice.choices(["heap", "malloc", "metaspace", "threads"], [11, 5, 2, 1])[0], dice.choice([*SHAPES, "faster"])
    name = f"{name}-{area}-{shape}"
    if area == "malloc":
        return Life(name, "spring", jdk, collector, 128, 448, "stream", 0, leak("stream", 300), shape, dies_of="limit")
    if area == "metaspace":
        return Life(name, "tomcat", jdk, collector, 160, 512, "proxy", 0, leak("proxy", 110), shape, dies_of=area, options="-XX:MaxMetaspaceSize=128m")
    if area == "threads":
        return Life(name, "jetty", jdk, collector, 160, 512, "executor", 0, 0.155, shape, dies_of=area, pids_limit=400)
    server = dice.choice(["spring", "tomcat", "h2"])
    keep = "record" if server == "h2" else "cart"
    room = heap * (0.75 if collector == "Parallel" else 0.98) - alive_at_rest(server)
    return Life(name, server, jdk, collector, heap, heap + 320, keep, 0, leak(keep, room), shape, dies_of=area)
