{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "jvmfit.metadata" (list . "" .Values.prometheusRule.labels) }}
spec: {{- .Files.Get "files/rules.yml" | nindent 2 }}
{{- end }}
