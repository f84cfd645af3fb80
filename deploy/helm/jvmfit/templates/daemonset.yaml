{{- with .Values.daemonSet }}{{ if .enabled }}
apiVersion: apps/v1
kind: DaemonSet
{{ include "jvmfit.metadata" (list $ "" dict) }}
spec:
  selector:
    matchLabels: {{- include "jvmfit.selector" $ | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels: {{- include "jvmfit.selector" $ | nindent 8 }}
      annotations: {{ toJson .podAnnotations }}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      priorityClassName: {{ quote .priorityClassName }}
      nodeSelector: {{ toJson .nodeSelector }}
      tolerations: {{ toJson .tolerations }}
      containers:
        - name: jvmfit
          {{- $repository := required "Set image.repository to where you pushed the image: see docs/install.md." $.Values.image.repository }}
          image: "{{ $repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          args: {{ concat (list "serve" "--node") .args | toJson }}
          ports:
            - name: jvmfit
              containerPort: 9744
          livenessProbe: &health
            httpGet:
              path: /healthz
              port: jvmfit
            timeoutSeconds: 5
          readinessProbe: *health
          resources: {{- toYaml .resources | nindent 12 }}
          securityContext: {{- toYaml .securityContext | nindent 12 }}
{{- end }}{{ end }}
