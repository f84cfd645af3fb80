# A small shop, with one mistake in each workload but the last.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  template:
    spec:
      containers:
        - name: app
          image: registry.example.com/orders:2.4.1
          env:
            - name: JAVA_OPTS
              value: -Xms1g -Ddb.password=hunter2 -Xmx4g -Dapi.token=hunter2
          resources:
            limits:
              memory: 2Gi
---
apiVersion: v1
kind: Service
metadata:
  name: orders
spec:
  ports:
    - port: 8080
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: invoices
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: job
              image: eclipse-temurin:17.0.18_8-jre
              command: [sh, -c]
              args:
                - |
                  cd /app
                  exec java $JAVA_OPTS \
                    -XX:+UseConcMarkSweepGC -jar invoices.jar --password hunter2
              envFrom:
                - configMapRef:
                    name: jvm
              resources:
                limits:
                  memory: 1Gi
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: search
spec:
  template:
    spec:
      containers:
        - name: elasticsearch
          image: elasticsearch:8.17.0
          env:
            - name: ES_JAVA_OPTS
              valueFrom:
                secretKeyRef: {name: search, key: options}
          resources:
            limits:
              memory: 512m
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: events
spec:
  template:
    spec:
      containers:
        - name: kafka
          image: apache/kafka:3.9.0
          env:
            - name: KAFKA_HEAP_OPTS
              value: -Xms1g -Xmx1g
          resources:
            limits:
              cpu: 2
              memory: 2147483648
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: jvm
data:
  JAVA_OPTS: -Xmx512m
