# jvmfit beside a JVM, in a pod that passes Pod Security `restricted`. Put in your own two images.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: app
  template:
    metadata:
      labels:
        app.kubernetes.io/name: app
        jvmfit: sidecar
    spec:
      # Lets jvmfit see the JVM. docs/kubernetes.md says what else it changes.
      shareProcessNamespace: true
      securityContext:
        # With the JVM's uid and gid, jvmfit needs no capability. HotSpot publishes its perf
        # counters only if the uid is in the application image's /etc/passwd.
        runAsUser: 1000
        runAsGroup: 1000
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # A native sidecar starts before the JVM, stops after it, and lets a Job complete.
        # It has no probes, which could only take the application out of service.
        - name: jvmfit
          image: registry.example.com/jvmfit:0.1.0
          restartPolicy: Always
          ports:
            - name: jvmfit
              containerPort: 9744
          env:
            # Used only if the JVM's cgroup cannot be read.
            - name: JVMFIT_MEMORY_LIMIT
              valueFrom:
                resourceFieldRef:
                  containerName: app
                  resource: limits.memory
          resources:
            requests:
              cpu: 5m
              memory: 16Mi
            limits:
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      containers:
        - name: app
          image: registry.example.com/app:1.0-jre21
          command: [java, -XX:MaxRAMPercentage=70.0, -jar, /app.jar]
          resources:
            limits:
              cpu: "2"
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # HotSpot keeps its perf counters here.
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir: {}
