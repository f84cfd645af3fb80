# Alerts and recording rules for jvmfit. docs/runbook.md says what to do about each alert.
groups:
  # A JVM in a crash loop is mostly absent: Kubernetes backs off for up to five minutes. These go
  # by the last 15 minutes, which also bridges a run that fell between two scrapes. For a pod they
  # drop the `container_id` of --node, which changes at every restart.
  - name: jvmfit.kills
    rules:
      - alert: JvmHeapExceedsContainerLimit
        expr: |
          -(
            last_over_time(jvmfit_heap_headroom_bytes{pod_uid=""}[15m])
            or min without (container_id) (last_over_time(jvmfit_heap_headroom_bytes{pod_uid!=""}[15m]))
          ) > 0
        labels:
          severity: critical
        annotations:
          summary: The maximum heap is above the container's memory limit.
          description: >-
            The maximum heap of {{ $labels.jvm }} is {{ humanize1024 $value }}B above its
            {{- range printf "min(last_over_time(jvmfit_container_memory_limit_bytes{instance=%q,jvm=%q,pod_uid=%q,unit=%q,container_id=~'%s.*'}[15m]))"
            $labels.instance $labels.jvm $labels.pod_uid $labels.unit $labels.container_id | query }}
            {{ humanize1024 .Value }}B{{ end }} limit. The kernel will kill it before the heap fills.
          # With --node, a pod's name comes from kube-state-metrics.
          location: &location >-
            {{ with printf "kube_pod_info{uid=%q,uid!=''}" $labels.pod_uid | query }}pod {{ first . | label "namespace" }}/{{ first . | label "pod" }} on
            {{ else }}{{ if $labels.pod_uid }}pod {{ $labels.pod_uid }} on
            {{ else if $labels.container_id }}container {{ printf "%.12s" $labels.container_id }} on
            {{ else if $labels.unit }}{{ $labels.unit }} on
            {{ else if $labels.pod }}pod {{ $labels.namespace }}/{{ $labels.pod }} at
            {{ end }}{{ end }}{{ $labels.instance }}
          runbook: docs/runbook.md#jvmheapexceedscontainerlimit

      - record: jvmfit:footprint_excess_bytes:last15m
        expr: |
          last_over_time(jvmfit_footprint_projected_bytes[15m])
            - last_over_time(jvmfit_container_memory_limit_bytes[15m]) > 0
          and ignoring (id, severity) last_over_time(jvmfit_finding{id="no-headroom"}[15m])

      - alert: JvmNoHeadroom
        expr: |
          jvmfit:footprint_excess_bytes:last15m{pod_uid=""}
          or max without (container_id) (jvmfit:footprint_excess_bytes:last15m{pod_uid!=""})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The heap fits in the limit, but not with the rest of the JVM beside it.
          description: >-
            Once its heap is full, {{ $labels.jvm }} is projected to need
            {{ humanize1024 $value }}B more than its limit. The kernel may then kill it.
          location: *location
          runbook: docs/runbook.md#jvmnoheadroom

      # `increase` misses a kill that came before the series was first scraped. A series is known
      # to be new only if its exporter was already being scraped.
      - record: jvmfit:oom_kills:increase15m
        expr: |
          sum without (cause) (
            increase(jvmfit_jvm_exits_total{cause="oom_kill"}[15m]) > 0
            or (jvmfit_jvm_exits_total{cause="oom_kill"} > 0 unless jvmfit_jvm_exits_total offset 15m)
              and on (job, instance) jvmfit_jvms offset 15m
          )

      - alert: JvmOomKilled
        expr: |
          jvmfit:oom_kills:increase15m{pod_uid=""}
          or sum without (container_id) (jvmfit:oom_kills:increase15m{pod_uid!=""})
        labels:
          severity: warning
        annotations:
          summary: The kernel killed a JVM for lack of memory.
          description: >-
            The kernel killed {{ $labels.jvm }} for lack of memory in the last 15 minutes.
            {{- range printf "min(last_over_time(jvmfit_container_memory_limit_bytes{instance=%q,jvm=%q,pod_uid=%q,unit=%q,container_id=~'%s.*'}[20m]))"
            $labels.instance $labels.jvm $labels.pod_uid $labels.unit $labels.container_id | query }}
            Its limit was {{ humanize1024 .Value }}B.{{ end }}
          location: *location
          runbook: docs/runbook.md#jvmoomkilled

  # `for` lets a short-lived JVM, such as a probe or an admin script, come and go unremarked.
  - name: jvmfit.jvms
    rules:
      - alert: JvmBlindToContainerLimit
        expr: |
          jvmfit_container_memory_limit_bytes
          and ignoring (id, severity) jvmfit_finding{id="jvm-blind-to-limit"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The JVM cannot see its container's memory limit.
          description: >-
            {{ $labels.jvm }} cannot see its {{ humanize1024 $value }}B limit.
            {{- range printf "min(jvmfit_jvm_visible_memory_bytes{instance=%q,jvm=%q,unit=%q,container_id=%q})"
            $labels.instance $labels.jvm $labels.unit $labels.container_id | query }}
            It believes that it has {{ humanize1024 .Value }}B.{{ end }}
          location: *location
          runbook: docs/runbook.md#jvmblindtocontainerlimit

      - alert: JvmsShareOneLimit
        expr: |
          jvmfit_container_memory_limit_bytes
          and ignoring (id, severity) jvmfit_finding{id="several-jvms-one-limit"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Several JVMs share one memory limit, and together they do not fit in it.
          description: >-
            {{ $labels.jvm }} and the JVMs beside it do not fit in the
            {{ humanize1024 $value }}B limit that they share.
          location: *location
          runbook: docs/runbook.md#jvmsshareonelimit

      - alert: JvmLimitChanged
        expr: |
          jvmfit_container_memory_limit_bytes
          and ignoring (id, severity) jvmfit_finding{id="limit-changed"}
        for: 15m
        labels:
          severity: info
        annotations:
          summary: The memory limit was resized after the JVM chose its heap.
          description: >-
            The limit of {{ $labels.jvm }} is now {{ humanize1024 $value }}B.
            Its maximum heap stays as it was until it restarts.
          location: *location
          runbook: docs/runbook.md#jvmlimitchanged

      - alert: JvmCmsAboveThreshold
        expr: jvmfit_cms_occupancy_ratio > jvmfit_cms_threshold_ratio
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: CMS cannot bring the old generation back under its threshold.
          description: >-
            The old generation of {{ $labels.jvm }} is {{ humanizePercentage $value }} full, and
            has been above CMS's
            {{- range printf "min(jvmfit_cms_threshold_ratio{instance=%q,jvm=%q,unit=%q,container_id=%q})"
            $labels.instance $labels.jvm $labels.unit $labels.container_id | query }}
            {{ humanizePercentage .Value }}{{ end }} threshold for 15 minutes.
          location: *location
          runbook: docs/runbook.md#jvmcmsabovethreshold

  - name: jvmfit.exporter
    rules:
      # Perf counters are often off on purpose, and the heap is known without them.
      - alert: JvmfitCannotReadJvm
        expr: count without (source) (jvmfit_source_up{source!="perfdata"} == 0)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: jvmfit cannot read all that it needs of a JVM.
          description: >-
            jvmfit cannot read {{ $value }} of its sources for {{ $labels.jvm }}, so other alerts
            may stay silent. Its log and its page give the cure.
          location: *location
          runbook: docs/runbook.md#jvmfitcannotreadjvm

      - alert: JvmfitSeesNoJvm
        expr: jvmfit_jvms == 0 unless on (job, instance) jvmfit_build_info{mode="node"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A jvmfit sidecar sees no JVM.
          description: jvmfit has seen no JVM for 15 minutes. It may not share the JVM's PID namespace.
          location: *location
          runbook: docs/runbook.md#jvmfitseesnojvm

      - alert: JvmfitStale
        expr: |
          time() - jvmfit_jvm_last_read_timestamp_seconds > 300
          or on (job, instance) time() - jvmfit_last_poll_timestamp_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: jvmfit is serving old figures.
          description: >-
            jvmfit last read {{ or $labels.jvm "its JVMs" }} {{ humanizeDuration $value }} ago.
          location: *location
          runbook: docs/runbook.md#jvmfitstale

      - alert: JvmfitDown
        expr: up{job=~".*jvmfit.*"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Prometheus cannot scrape jvmfit.
          description: jvmfit has not answered for 10 minutes, so its JVMs are not being watched.
          location: *location
          runbook: docs/runbook.md#jvmfitdown

  # The heap max as each exporter gives it, under one name. Each keeps its own target's labels.
  - name: jvmfit.heap-max
    rules:
      - record: jvmfit:heap_max_bytes
        expr: jvmfit_heap_reported_max_bytes
        labels:
          via: jvmfit
      - record: jvmfit:heap_max_bytes
        # The name changed in 1.0, to the one that Micrometer uses for each pool.
        expr: sum without (area) (jvm_memory_bytes_max{area="heap"} or jvm_memory_max_bytes{area="heap", id=""})
        labels:
          via: jmx_exporter
      - record: jvmfit:heap_max_bytes
        # A pool without a maximum gives -1.
        expr: sum without (area, id) (jvm_memory_max_bytes{area="heap", id!=""} > 0)
        labels:
          via: micrometer
      - record: jvmfit:heap_max_bytes
        expr: sum without (jvm_memory_type, jvm_memory_pool_name) (jvm_memory_limit_bytes{jvm_memory_type="heap"} > 0)
        labels:
          via: opentelemetry
