"""Ends JVMs by the OOM killer and by `kill -9`, and sees what jvmfit counts at its default pace."""

import os
import signal
from contextlib import ExitStack, suppress

import rig
from rig import total

COUNT = 20


def start_jvms(stack: ExitStack, *options: str) -> list[rig.Jvm]:
    java_args = ["-XX:+UseSerialGC", "-Xmx256m", "Ballast"]
    jvms = [stack.enter_context(rig.jvm("21.0.10", 96, java_args, *options)) for _ in range(COUNT)]
    for jvm in jvms:
        jvm.start()
    return jvms


def watch_from_host(stack: ExitStack) -> tuple[list[rig.Jvm], rig.Exporter]:
    """Each JVM is the first process of its container."""
    jvms = start_jvms(stack)
    return jvms, stack.enter_context(rig.exporter("--node", *(f"--pid={jvm.pid}" for jvm in jvms)))


def watch_from_sidecar(stack: ExitStack) -> tuple[list[rig.Jvm], rig.Exporter]:
    """As in a pod that shares its PID namespace: the same user, and no capabilities."""
    pause = stack.enter_context(rig.container("--network=none", rig.IMAGE, "sleep", "3600"))
    rig.docker("start", pause)
    pod = [f"--pid=container:{pause}", "--user=1000:1000", "--cap-drop=ALL"]
    jvms, exporter = start_jvms(stack, *pod), rig.Exporter()
    program = [f"--volume={rig.JVMFIT}:/jvmfit:ro", rig.IMAGE, "/jvmfit", exporter.flag]
    rig.docker("start", stack.enter_context(rig.container(*pod, "--network=host", *program)))
    return jvms, exporter


def exhaust(jvm: rig.Jvm) -> None:
    with suppress(EOFError):
        jvm.ask("fill")
    assert jvm.was_oom_killed()


def kill_9(jvm: rig.Jvm) -> None:
    os.kill(jvm.pid, signal.SIGKILL)
    jvm.client.wait()


def run() -> None:
    for watch in (watch_from_host, watch_from_sidecar):
        for end in (exhaust, kill_9):
            with ExitStack() as stack:
                jvms, exporter = watch(stack)
                assert total(exporter.scrape_after_polls(1), "jvms") == COUNT
                for jvm in jvms:
                    end(jvm)
                scrape = exporter.scrape_after_polls(2)
                oom_kills, others = (
                    total(scrape, "jvm_exits_total", f'cause="{cause}"')
                    for cause in ("oom_kill", "other")
                )
                print(
                    f"{watch.__name__}, {end.__name__}: of {COUNT} exits, {oom_kills:.0f} counted"
                    f" as oom_kill and {others:.0f} as other",
                    flush=True,
                )
