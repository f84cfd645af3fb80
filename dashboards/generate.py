#!/usr/bin/env python3
"""Writes jvm.json and fleet.json beside this file, or into the folder given as an argument."""

import json
import sys
from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model

from panels import Column, Properties, any_of, board, colours, figure, graph, highest_first, listing, variable

BYTES: Properties = {"unit": "bytes", "decimals": 2}
COLOURED: Properties = {"custom.cellOptions": {"type": "color-text"}}
SEVERITIES = {"error": "red", "warning": "orange", "info": "text"}
SEVERITY: Properties = COLOURED | {
    "mappings": [model.ValueMap({name: model.ValueMappingResult(color=colour) for name, colour in SEVERITIES.items()})]
}


def one(metric: str) -> str:
    """The chosen JVM's series of `metric`."""
    return f'jvmfit_{metric}{{job=~"$job", instance="$instance", jvm="$jvm", container_id=~"$container"}}'


def line(metric: str, label: str = "jvm") -> str:
    """The same, unbroken when a restart brings a new container."""
    return f"max by ({label}) ({one(metric)})"


def every(metric: str, more: str = "") -> str:
    return f'jvmfit_{metric}{{job=~"$job", instance=~"$instance"{more}}}'


def finding(name: str) -> str:
    return every("finding", f', id="{name}"')


def worst_first(findings: str) -> str:
    """Errors, then warnings, then the rest. Grafana keeps the order of a table's only query."""
    ranks = [
        f'{rank} * label_replace(vector(1), "severity", "{name}", "", "")'
        for rank, name in enumerate(SEVERITIES, start=1)
    ]
    return f"sort({findings} * on (severity) group_left () ({' or '.join(ranks)}))"


KILLS = every("jvm_exits_total", ', cause="oom_kill"')
UNREAD = "group without (source) (" + every("source_up", ', source!="perfdata"') + " == 0)"


def single_jvm() -> dashboard.Dashboard:
    chosen = 'jvmfit_jvm_info{job=~"$job", instance="$instance"'
    containers = f'query_result(count by (container_id) (last_over_time({chosen}, jvm="$jvm"}}[$__range])))'
    page = (
        board("jvmfit-jvm", "jvmfit / JVM", "How one JVM's heap was sized, and whether it fits its container.")
        .with_variable(variable("instance", 'label_values(jvmfit_jvm_info{job=~"$job"}, instance)'))
        .with_variable(variable("jvm", f"label_values({chosen}}}, jvm)"))
        .with_variable(
            any_of(variable("container", containers))
            .regex('/container_id="([^"]+)"/')
            .description("With --node, tells apart JVMs of one name.")
        )
    )
    add_sizing(page)
    add_pools(page)
    add_footprint(page)
    return page


def add_sizing(page: dashboard.Dashboard) -> None:
    page.with_row(dashboard.Row("From the limit to the heap max that JMX reports"))
    for panel in [
        figure("Container limit", "Of the JVM's cgroup.", one("container_memory_limit_bytes")).no_value(
            "none or unknown"
        ),
        figure("Headroom", "The limit less the maximum heap.", one("heap_headroom_bytes")).thresholds(
            colours("red", (0, "text"))
        ),
        figure("Expected heap", "What the options, JDK and limits give.", one("heap_expected_max_bytes")),
        figure("Observed heap", "What the JVM's perf counters confirm.", one("heap_observed_max_bytes")),
        figure(
            "− Survivor gap",
            "Serial, Parallel and CMS keep one survivor space empty, and JMX leaves it out.",
            one("heap_survivor_gap_bytes"),
        ),
        figure(
            "= Reported by JMX",
            "Runtime.maxMemory() and MemoryMXBean's heap max: what other dashboards show.",
            one("heap_reported_max_bytes"),
        ),
        listing(
            "What decided the heap",
            "The rule that set the maximum heap, and where its option was given.",
            [
                Column(
                    "",
                    f"{one('heap_expected_max_info')} * ignoring (reason, source, pid, jdk, vendor, collector)"
                    f" group_right (reason, source) {one('jvm_info')}"
                    f" or ignoring (reason, source) {one('jvm_info')}",
                    {},
                )
            ],
            {label: {} for label in ["jdk", "vendor", "collector", "reason", "source", "pid"]},
        ).height(6),
        listing(
            "Findings",
            "The exporter's page and `jvmfit explain` give the figures and the fix for each.",
            [Column("", worst_first(line("finding", "severity, id")), {})],
            {"severity": SEVERITY, "id": {}},
        )
        .height(6)
        .no_value("None"),
    ]:
        page.with_panel(panel)


def add_pools(page: dashboard.Dashboard) -> None:
    page.with_row(dashboard.Row("Inside the heap"))
    for panel in [
        graph(
            "Maximum heap",
            "Under Parallel the reported max drifts as the survivor spaces are resized.",
            {
                "Limit": line("container_memory_limit_bytes"),
                "Expected": line("heap_expected_max_bytes"),
                "Reported by JMX": line("heap_reported_max_bytes"),
                "Used": f"sum({line('heap_pool_used_bytes', 'pool')})",
            },
        ),
        listing(
            "Pools",
            "By JMX's names. A survivor pool is one of two spaces. Some pools have no maximum.",
            [
                Column(size.title(), line(f"heap_pool_{size}_bytes", "pool"), BYTES)
                for size in ["used", "committed", "max"]
            ],
            {"pool": {}},
        ),
        graph(
            "Pool use",
            "ZGC, and Serial and Parallel on JDK 25, update these only when they collect.",
            {"{{pool}}": line("heap_pool_used_bytes", "pool")},
        ),
        graph(
            "CMS occupancy against its threshold",
            "Of the old generation as committed. Above the threshold, CMS runs cycle after cycle.",
            {
                "Occupancy": line("cms_occupancy_ratio"),
                "Threshold": line("cms_threshold_ratio"),
                "First cycle": line("cms_first_cycle_ratio"),
            },
            "percentunit",
        )
        .max(1)
        .no_value("Only for CMS"),
    ]:
        page.with_panel(panel)


def add_footprint(page: dashboard.Dashboard) -> None:
    page.with_row(dashboard.Row("Will it fit once the heap is full?"))
    projected, limit = one("footprint_projected_bytes"), one("container_memory_limit_bytes")
    for panel in [
        figure("Projected need", "What the container will need once the heap is full.", projected),
        figure("Spare", "The limit less the projected need.", f"{limit} - {projected}").thresholds(
            colours("red", (0, "green"))
        ),
        figure("Largest safe heap", "For the present limit.", one("advised_max_heap_bytes")),
        figure("Smallest safe limit", "For the present heap.", one("advised_memory_limit_bytes")),
        graph(
            "Exits",
            "Counted since the exporter first saw this JVM. `oom_kill` goes by the kernel's evidence.",
            {"{{cause}}": f"sum by (cause) ({one('jvm_exits_total')})"},
            "none",
        )
        .decimals(0)
        .span(8)
        .height(4),
        graph(
            "Container memory",
            "A kill is to be expected when the projected need is above the limit.",
            {
                "Limit": line("container_memory_limit_bytes"),
                "Projected need": line("footprint_projected_bytes"),
                "Working set": line("container_memory_working_set_bytes"),
            },
        ),
        graph("Resident memory by area", "Of the JVM's process.", {"{{area}}": line("resident_bytes", "area")})
        .stacking(common.StackingConfig().mode(style.StackingMode.NORMAL))
        .fill_opacity(40),
    ]:
        page.with_panel(panel)


def named(expr: str, more: str = "") -> str:
    """`expr` by JVM, with the pod's name from kube-state-metrics if it has only a container ID."""
    started = 'kube_pod_container_info{container_id!=""}'
    containers = f'label_replace({started}, "container_id", "$1", "container_id", ".*://(.*)")'
    pods = f"max by (container_id, namespace, pod) ({containers})"
    return (
        f"max by (instance, jvm, container_id, unit, namespace, pod{more}) ("
        f"({expr}) * on (container_id) group_left (namespace, pod) {pods} or ignoring (namespace, pod) ({expr}))"
    )


def fleet() -> dashboard.Dashboard:
    page = board("jvmfit-fleet", "jvmfit / Fleet", "Every JVM, with those least likely to fit first.")
    page.with_variable(any_of(variable("instance", 'label_values(jvmfit_jvms{job=~"$job"}, instance)')))
    page.with_panel(figure("JVMs", "Running now.", f"sum({every('jvms')})", "none"))
    for title, description, colour, series in [
        ("Heap above limit", "JVMs that cannot fill their heap and live.", "red", finding("heap-exceeds-limit")),
        ("No headroom", "JVMs whose heap fits, but not with the rest beside it.", "orange", finding("no-headroom")),
        ("Blind to limit", "JVMs that cannot see their limit.", "orange", finding("jvm-blind-to-limit")),
        ("Not fully read", "JVMs with a source that jvmfit cannot read.", "orange", UNREAD),
        ("OOM kills", "Of the JVMs that ran in the last hour.", "red", KILLS),
    ]:
        # Zero only where there is an exporter to say so.
        total = f"sum({series}) or 0 * sum({every('jvms')})"
        page.with_panel(figure(title, description, total, "none").thresholds(colours("green", (1, colour))))
    add_listings(page)
    return page


def add_listings(page: dashboard.Dashboard) -> None:
    link = (
        "/d/jvmfit-jvm?${datasource:queryparam}&${__url_time_range}"
        "&var-instance=${__data.fields.instance:percentencode}&var-jvm=${__data.fields.jvm:percentencode}"
        "&var-container=${__data.fields.container_id}"
    )
    identity: dict[str, Properties] = {"jvm": {"links": [{"title": "Open this JVM", "url": link}]}}
    identity |= {label: {} for label in ["namespace", "pod", "unit", "instance"]}
    identity |= {"container_id": {"custom.width": 120}}
    limit, projected = every("container_memory_limit_bytes"), every("footprint_projected_bytes")
    heap = f"{every('heap_observed_max_bytes')} or {every('heap_expected_max_bytes')}"
    need = COLOURED | {"unit": "percentunit", "decimals": 0, "thresholds": colours("green", (1, "red")).build()}
    columns = [
        Column("Need / limit", named(f"({projected} or {heap}) / {limit}"), need),
        Column("Limit", named(limit), BYTES),
        Column("Heap", named(heap), BYTES),
        Column("Reported by JMX", named(every("heap_reported_max_bytes")), BYTES),
        Column("Largest safe heap", named(every("advised_max_heap_bytes")), BYTES),
        Column("Smallest safe limit", named(every("advised_memory_limit_bytes")), BYTES),
        # Keeps a row for a JVM of which nothing else is known.
        Column("", named(every("jvm_info")), {}),
    ]
    page.with_panel(
        listing("JVMs, worst first", "Need is the projected footprint, else the heap alone.", columns, identity)
        .sort_by([highest_first("Need / limit")])
        .filterable(True)
        .span(24)
        .height(12)
    )
    findings = named(every("finding"), ", severity, id")
    page.with_panel(
        listing(
            "Findings",
            "The exporter's page and `jvmfit explain` give the figures and the fix for each.",
            [Column("", worst_first(findings), {})],
            {"severity": SEVERITY, "id": {}} | identity,
        )
        .filterable(True)
        .span(14)
    )
    page.with_panel(
        listing(
            "OOM kills",
            "Of the JVMs that ran in the last hour. One in a crash loop shows here while it is down.",
            [Column("Kills", named(KILLS), {})],
            identity,
        )
        .sort_by([highest_first("Kills")])
        .span(10)
    )


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for name, page in [("jvm", single_jvm().build()), ("fleet", fleet().build())]:
        for number, panel in enumerate(page.panels or [], start=1):
            panel.id_val = number
        (folder / f"{name}.json").write_text(json.dumps(page, cls=JSONEncoder, indent=2, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
