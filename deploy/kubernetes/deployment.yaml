# A service whose every pod has the whole graph, with the sink as a native sidecar.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  # A new pod is ready once it has read the whole topic. Allow for that.
  progressDeadlineSeconds: 1800
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: shop
  template:
    metadata:
      labels:
        app.kubernetes.io/name: shop
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7627"
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        # The two containers are different users. This group and mode 660 let them share sockets.
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        - name: graphsink
          image: graphsink
          restartPolicy: Always
          args: [run, --config, /etc/graphsink/config/graphsink.toml]
          env:
            - name: GRAPHSINK_STORE
              value: unix:/run/graphsink/store.sock
            - name: GRAPHSINK_LISTEN
              value: unix:/run/graphsink/sink.sock
            - name: GRAPHSINK_SOCKET_MODE
              value: "660"
            # For `kubectl exec ... -- graphsink status`.
            - name: GRAPHSINK_ADDRESS
              value: unix:/run/graphsink/sink.sock
          ports:
            - name: graphsink
              containerPort: 7627
          # The store's container starts only after this passes, so it must not be /readyz.
          startupProbe:
            httpGet: {path: /livez, port: 7627}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /livez, port: 7627}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: 7627}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "2", memory: 512Mi}
          securityContext:
            runAsUser: 10001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: sockets, mountPath: /run/graphsink}
            - {name: config, mountPath: /etc/graphsink/config, readOnly: true}
            - {name: kafka, mountPath: /etc/graphsink/kafka, readOnly: true}
      containers:
        # Your service, which serves its store at GRAPHSINK_STORE. The in-memory store stands in.
        - name: service
          image: graphsink
          args: [serve-store]
          env:
            - name: GRAPHSINK_STORE
              value: unix:/run/graphsink/store.sock
            - name: GRAPHSINK_SOCKET_MODE
              value: "660"
            - name: GRAPHSINK_ADDRESS
              value: unix:/run/graphsink/sink.sock
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            runAsUser: 10002
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: sockets, mountPath: /run/graphsink}
      volumes:
        - name: sockets
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: config
          configMap: {name: graphsink}
        # As files, so that a changed password or CA needs no restart.
        - name: kafka
          secret: {secretName: graphsink-kafka, defaultMode: 0440}
