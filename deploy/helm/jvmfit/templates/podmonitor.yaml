{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "jvmfit.metadata" (list . "" .Values.podMonitor.labels) }}
spec:
  {{- if .Values.daemonSet.enabled }}
  selector:
    matchLabels: {{- include "jvmfit.selector" . | nindent 6 }}
  {{- else }}
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      jvmfit: sidecar
  {{- end }}
  podMetricsEndpoints:
    - port: jvmfit
      interval: {{ .Values.podMonitor.interval }}
      {{- if .Values.daemonSet.enabled }}
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: instance
        # These would name jvmfit's own pod, and be taken for the JVM's.
        - action: labeldrop
          regex: namespace|pod|container
      {{- end }}
{{- end }}
