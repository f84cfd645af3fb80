"""The scenarios, and their split into a half to tune on and a half to report."""

import random
from dataclasses import dataclass

WORKLOADS = ["tomcat", "zookeeper", "threads", "classes", "buffers", "company"]
LIMITS = [256, 384, 512, 768, 1024, 2048, 4096]
HEAP_PERCENTAGES = [50, 60, 70, 75, 80, 90, 105]
COLLECTORS = {
    "serial": "-XX:+UseSerialGC",
    "parallel": "-XX:+UseParallelGC",
    "cms": "-XX:+UseConcMarkSweepGC",
    "g1": "-XX:+UseG1GC",
    "zgc": "-XX:+UseZGC",
    "shenandoah": "-XX:+UseShenandoahGC",
}
JVMS = [
    (jdk, collector)
    for jdk, collectors in {
        "8.0.472": "serial parallel cms g1",
        "11.0.30": "serial parallel cms g1",
        "17.0.18": "serial g1 zgc shenandoah",
        "21.0.10": "parallel g1 zgc shenandoah",
        "25.0.2": "serial parallel g1 zgc shenandoah",
    }.items()
    for collector in collectors.split()
]


@dataclass(frozen=True)
class Scenario:
    """Sizes are in MiB."""

    workload: str
    jdk: str
    collector: str
    limit: int
    heap: int
    sets_xms: bool

    def __str__(self) -> str:
        return f"{self.workload} {self.jdk} {self.collector} {self.heap}/{self.limit}"

    def java_args(self) -> list[str]:
        # The direct-memory cap follows the heap by default, and a workload must not.
        options = [COLLECTORS[self.collector], f"-Xmx{self.heap}m", "-XX:MaxDirectMemorySize=2g"]
        if self.sets_xms:
            options.append(f"-Xms{self.heap}m")
        is_server = self.workload in ("tomcat", "zookeeper")
        return options + (["Servers", self.workload] if is_server else ["Ballast"])

    def beside_heap(self) -> list[str]:
        """Ballast's commands for the workload. It grows with the limit, as applications do."""
        size = min(self.limit, 2048)
        commands = {
            "threads": [f"threads {size}"],
            "classes": [f"classes {size * 30}"],
            "buffers": [f"buffers {size // 4}"],
            "company": [
                f"process {size // 10}",
                f"file {size // 10} /dev/shm/kept",
                f"file {min(size // 2, 256)} /data/cached",
            ],
        }
        return commands.get(self.workload, [])


def half(name: str) -> list[Scenario]:
    """Every workload at every limit. The half's name seeds the draw of all else."""
    draw = random.Random(name)
    jvms = draw.sample(JVMS * 2, k=len(WORKLOADS) * len(LIMITS))
    return [
        Scenario(workload, *jvms.pop(), limit, limit * percentage // 100, draw.random() < 0.4)
        for workload in WORKLOADS
        for limit, percentage in zip(LIMITS, draw.sample(HEAP_PERCENTAGES, k=len(LIMITS)))
    ]
