"""Runs lives side by side in real time, each with an exporter of its own, under one Prometheus."""

import gzip
import json
import os
import subprocess
import tempfile
import time
import urllib.parse
import urllib.request
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from containers import container, docker, make_image
from lives import Life
from paths import CLASSES, CLIENT_JARS, JAVA, JVMFIT, TOOLS
from servers import SERVERS

HERE = Path(__file__).resolve().parent
RULES = HERE.parents[1] / "deploy/prometheus/rules.yml"
JARS = f"{CLIENT_JARS}:/usr/share/java/h2.jar"
SPRING = """exec java $SIZES $OPTIONS -cp "$CLASSES:$SERVERS/spring/*" shop.SpringShop --server.address=127.0.0.1"""
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# Servers that all start at once would starve each other.
SECONDS_BETWEEN_STARTS = 10
# The seconds between two samples that are taken from Prometheus.
STEP = 15


def own_address(number: int) -> str:
    """A loopback address that is this run's own. A free port could be taken in the minutes before its exporter starts."""
    return f"127.{os.getpid() % 250 + 1}.0.{number + 1}:9744"


@contextmanager
def running(command: list[str], output: IO[bytes]) -> Iterator[None]:
    with subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            yield
        finally:
            process.terminate()


def live(life: Life, address: str, folder: Path) -> dict[str, Any]:
    """Returns when the life began and ended, and what Docker and the JVM's log say of its end."""
    path = folder / life.name
    options = f"-XX:+Use{life.collector}GC -XX:+ExitOnOutOfMemoryError {life.options}"
    flags = [f"--memory={life.limit}m", f"--memory-swap={life.limit}m", f"--pids-limit={life.pids_limit}"]
    flags += ["--network=none", "--hostname=localhost"]
    variables = {"SIZES": f"-Xmx{life.heap}m", "OPTIONS": options}
    with ExitStack() as stack:
        log, recording = (stack.enter_context(path.with_suffix(it).open("wb")) for it in (".log", ".jsonl"))
        script, server_log = SPRING if life.server == "spring" else SERVERS[life.server].script, path.with_suffix(".server.log")
        name = stack.enter_context(container(life.server, life.jdk, script, variables, flags, server_log))
        pid, began = docker("inspect", "--format={{.State.Pid}}", name), time.time()
        load = [life.server, life.keep, life.size, life.rate, life.burst_minutes, life.seconds, zlib.crc32(life.name.encode()), life.shape, life.stretch]
        client = [JAVA, "-Xmx64m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{CLASSES}:{JARS}", "Load"]
        stack.enter_context(running(["nsenter", "--net", f"--target={pid}", *client, *map(str, load)], log))
        stack.enter_context(running([JVMFIT, "record", f"--pid={pid}"], recording))
        stack.enter_context(running([JVMFIT, f"--pid={pid}", f"--web.listen-address={address}"], log))
        for second in range(1, life.seconds + 1):
            time.sleep(max(0, began + second - time.time()))
            if not Path(f"/proc/{pid}/exe").exists():
                break
        ended, has_died = time.time(), not Path(f"/proc/{pid}/exe").exists()
        # Prometheus needs a scrape and an evaluation to see the death.
        time.sleep(90 if has_died else 0)
        is_killed = docker("inspect", "--format={{.State.OOMKilled}}", name) == "true"
    raw = path.with_suffix(".jsonl")
    path.with_suffix(".jsonl.gz").write_bytes(gzip.compress(raw.read_bytes(), mtime=0))
    raw.unlink()
    errors = [line for line in server_log.read_text().splitlines() if "java.lang.OutOfMemoryError" in line]
    return {"began": began, "ended": ended, "death": "oom_kill" if is_killed else "".join(errors[:1])}


def history(prometheus: str, query: str, began: float, ended: float) -> Any:
    form = urllib.parse.urlencode({"query": query, "start": began, "end": ended, "step": STEP})
    return json.load(LOOPBACK.open(f"http://{prometheus}/api/v1/query_range?{form}"))["data"]["result"]


def measure(lives: list[Life], folder: Path) -> None:
    """Leaves NAME.json, with what Prometheus held, and the recording NAME.jsonl.gz."""
    CLASSES.mkdir(parents=True, exist_ok=True)
    subprocess.run([JAVA + "c", "-cp", JARS, "-d", str(CLASSES), str(HERE / "Load.java")], check=True)
    subprocess.run([JAVA + "c", "-proc:none", "-cp", f"{TOOLS}/servers/spring/*", "-d", str(CLASSES), str(HERE / "SpringShop.java")], check=True)
    make_image()
    addresses, prometheus = {life: own_address(number) for number, life in enumerate(lives)}, own_address(len(lives))
    targets = [{"targets": [address], "labels": {"life": life.name}} for life, address in addresses.items()]
    job = {"job_name": "jvmfit", "scrape_interval": "15s", "static_configs": targets}
    (folder / "prometheus.yml").write_text(json.dumps({"rule_files": [str(RULES)], "scrape_configs": [job]}))

    def run(life: Life) -> None:
        time.sleep(lives.index(life) * SECONDS_BETWEEN_STARTS)
        result = live(life, addresses[life], folder)
        queries = {
            "alerts": 'ALERTS{alertstate="firing",life="%s"}',
            "forecasts": 'jvmfit_exhaustion_seconds{life="%s"}',
            "exits": 'jvmfit_jvm_last_exit_info{life="%s"}',
        }
        for key, query in queries.items():
            result[key] = history(prometheus, query % life.name, result["began"], time.time())
        (folder / f"{life.name}.json").write_text(json.dumps(result))

    with tempfile.TemporaryDirectory() as data, (folder / "prometheus.log").open("wb") as log:
        flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={data}"]
        with running(["prometheus", *flags, f"--web.listen-address={prometheus}"], log), ThreadPoolExecutor(len(lives)) as pool:
            list(pool.map(run, lives))
