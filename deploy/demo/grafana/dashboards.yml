apiVersion: 1
providers:
  - name: jvmfit
    type: file
    options:
      path: /dashboards
