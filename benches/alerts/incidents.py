"""Counts the notifications for a leak, a crash loop and a harmless heap above its limit.

The chart's DaemonSet, Prometheus and Alertmanager run in a real cluster, in real time, with the shipped files.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

NODE = f"jvmfit-bench-{os.getpid()}-alerts"
SHIPPED = Path("deploy/prometheus")
HELM = "helm upgrade --install jvmfit /src/deploy/helm/jvmfit --set image.repository=registry.example.com/jvmfit"
STEP = 15


def deploy(name: str, replicas: int, limit: str, java: str) -> str:
    container = {
        "name": "app",
        "image": "registry.example.com/app:1.0-jre21",
        "command": ["java", *java.split()],
        "resources": {"requests": {"memory": "16Mi"}, "limits": {"memory": limit}},
    }
    pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pod}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}
    return f"echo '{json.dumps(deployment)}' | kubectl create --filename=-"


def scale(name: str, replicas: int) -> str:
    return f"kubectl scale deployment {name} --replicas={replicas}"


# By minute. Each leaking JVM lives for about 20 minutes, and its replicas start minutes apart.
SCRIPT = {
    0: [
        deploy("leak", 1, "512Mi", "-XX:+UseG1GC -Xmx160m -XX:+ExitOnOutOfMemoryError -jar /app.jar leak 135"),
        deploy("crash-loop", 2, "128Mi", "-Xmx1g -jar /app.jar fill 45000"),
        deploy("harmless", 2, "256Mi", "-Xmx512m -jar /app.jar"),
        deploy("sound", 2, "512Mi", "-Xmx128m -jar /app.jar"),
    ],
    2: [scale("leak", 2), scale("harmless", 3)],
    4: [scale("leak", 4)],
    8: [scale("leak", 3), scale("harmless", 2), scale("sound", 1)],
    18: [f"{HELM} --set daemonSet.podAnnotations.upgraded=yes"],
    24: [],
}


def in_node(line: str) -> str:
    return subprocess.check_output(["docker", "exec", NODE, "bash", "-c", line], text=True)


def start_monitoring(state: Path, stack: ExitStack) -> None:
    """Only the addresses are added to the shipped files. All traffic stays in the node's network namespace."""
    scraping = (SHIPPED / "scrape.yml").read_text().replace("- role: pod", "- role: pod\n        kubeconfig_file: kubeconfig")
    (state / "prometheus.yml").write_text(
        scraping + "global: {evaluation_interval: 30s}\n"
        f"rule_files: [/src/{SHIPPED}/rules.yml]\n"
        "alerting: {alertmanagers: [{static_configs: [{targets: ['127.0.0.1:9093']}]}]}\n"
    )
    webhook = r"\g<0>\n    webhook_configs: [{url: 'http://127.0.0.1:9999/'}]"
    routing = re.sub("- name: (pager|tickets)", webhook, (SHIPPED / "alertmanager.yml").read_text())
    (state / "alertmanager.yml").write_text(routing)
    (state / "notifications").touch()

    flags = "--config.file=prometheus.yml --storage.tsdb.path=/run/tsdb --web.listen-address=127.0.0.1:9090"
    in_node(f"/cluster/prometheus {flags} >prometheus.log 2>&1 &")
    in_node("curl --silent --fail --retry 30 --retry-delay 1 --retry-all-errors 127.0.0.1:9090/-/ready")
    pid = subprocess.check_output(["docker", "inspect", "--format={{.State.Pid}}", NODE], text=True).strip()
    alertmanager = "--config.file=alertmanager.yml --storage.path=silences --web.listen-address=127.0.0.1:9093"
    for command in [
        [sys.executable, str(Path(__file__).with_name("webhook.py").resolve()), "notifications"],
        ["prometheus-alertmanager", *alertmanager.split(), "--cluster.listen-address="],
    ]:
        process = subprocess.Popen(["nsenter", f"--target={pid}", "--net", *command], cwd=state, stderr=subprocess.DEVNULL)
        stack.callback(process.terminate)


def print_notifications(notifications: list[Any], began: float) -> None:
    print("| Minute | To | Workload | Status | Alerts |\n| --- | --- | --- | --- | --- |")
    for notification in notifications:
        alerts = ", ".join(sorted(alert["labels"]["alertname"] for alert in notification["alerts"]))
        minute = (notification["time"] - began) / 60
        workload = notification["groupLabels"]["workload"]
        print(f"| {minute:.1f} | {notification['receiver']} | {workload} | {notification['status']} | {alerts} |")
    print()
    for notification in notifications:
        annotations = notification["alerts"][0]["annotations"]
        print(f"- {annotations['summary']}. {annotations['description']}")


def print_alerts(began: float) -> None:
    """Alertmanager would hide an alert that ends and fires again, so show when each one fired."""
    query = f"query=ALERTS{{alertstate=\"firing\"}}&start={began}&end={time.time()}&step={STEP}"
    answer = json.loads(in_node(f"curl --silent --data '{query}' 127.0.0.1:9090/api/v1/query_range"))
    print("\n| Alert | Severity | Pod | From minute | To minute | Interruptions |\n| --- | --- | --- | --- | --- | --- |")
    for series in answer["data"]["result"]:
        labels, times = series["metric"], [sample[0] - began for sample in series["values"]]
        gaps = sum(later - earlier > 1.5 * STEP for earlier, later in pairwise(times))
        name = f"{labels['alertname']} | {labels['severity']} | {labels.get('pod')}"
        print(f"| {name} | {times[0] / 60:.1f} | {times[-1] / 60:.1f} | {gaps} |")


def main() -> None:
    with ExitStack() as stack:
        state = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        jdk = Path(os.environ["TEST_TOOLS"]) / "jdks/21.0.10"
        subprocess.check_call(["tests/cluster/images", state / "images", sys.argv[1], jdk])
        stack.callback(subprocess.call, ["docker", "rm", "--force", "--volumes", NODE], stdout=subprocess.DEVNULL)
        subprocess.check_call(["tests/cluster/up", NODE, state])
        in_node(HELM)
        start_monitoring(state, stack)
        in_node("kubectl rollout status daemonset/jvmfit")
        began = time.time()
        for minute, commands in SCRIPT.items():
            time.sleep(max(0, began + 60 * minute - time.time()))
            for command in commands:
                in_node(command)
        print_notifications([json.loads(line) for line in (state / "notifications").read_text().splitlines()], began)
        print_alerts(began)


if __name__ == "__main__":
    main()
