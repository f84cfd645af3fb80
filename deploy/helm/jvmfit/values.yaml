image:
  # Required: where you pushed the image that deploy/Dockerfile builds.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  pullSecrets: []

daemonSet:
  # Turn it off if you run sidecars, and want only the monitor, rules and dashboards.
  enabled: true
  # More flags for `jvmfit serve --node`.
  args: []
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    - operator: Exists
  resources:
    requests:
      cpu: 10m
      memory: 32Mi
    limits:
      memory: 128Mi
  securityContext:
    # Kubernetes gives added capabilities to root alone.
    runAsUser: 0
    capabilities:
      drop: [ALL]
      # The first opens other users' /proc/PID/root, the second their environments and perf counters.
      add: [SYS_PTRACE, DAC_READ_SEARCH]
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    seccompProfile:
      type: RuntimeDefault
    # A runtime's default profile closes every process under another profile, such as the host's.
    appArmorProfile:
      type: Unconfined

# These two need the Prometheus Operator. kube-prometheus-stack by default selects only those with
# the label `release: <its release name>`.
podMonitor:
  # Scrapes the DaemonSet, or without it every pod that has the label `jvmfit: sidecar`.
  enabled: false
  labels: {}
  interval: 15s
prometheusRule:
  enabled: false
  labels: {}

# ConfigMaps for Grafana's dashboard sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
