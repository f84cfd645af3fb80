{{- if .Values.dashboards.enabled }}
{{- range list "jvm" "fleet" }}
---
apiVersion: v1
kind: ConfigMap
{{ include "jvmfit.metadata" (list $ (print "-" .) $.Values.dashboards.labels) }}
data:
  jvmfit-{{ . }}.json: | {{- $.Files.Get (print "files/" . ".json") | nindent 4 }}
{{- end }}
{{- end }}
