apiVersion: apps/v1
kind: Deployment
metadata:
  name: intentgate
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      # A new pod can't start on broken rules, so no old one goes until a new one is ready.
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: intentgate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: intentgate
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than the preStop delay plus server.drain_timeout_ms, which is 30 s unless set.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: intentgate
      containers:
        - name: intentgate
          image: intentgate
          envFrom:
            - configMapRef:
                name: intentgate-settings
          ports:
            - name: http
              containerPort: 8700
            - name: admin
              containerPort: 8701
          startupProbe:
            httpGet: { path: /healthz, port: admin }
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
            timeoutSeconds: 3
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            # An idle intentgate exits at once, before every node has stopped sending to it.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            # Most of the memory is the encoder's.
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # The whole volume: the kubelet never updates a subPath mount.
            - name: rules
              mountPath: /etc/intentgate/rules
              readOnly: true
            - name: state
              mountPath: /var/lib/intentgate
      volumes:
        - name: rules
          configMap:
            name: intentgate-rules
            # Flat keys become folders here. A key that isn't listed isn't mounted.
            items:
              - { key: 10-site.rule, path: 10-site.rule }
              - { key: lists.handbook.txt, path: lists/handbook.txt }
              - { key: examples.site.csv, path: examples/site.csv }
              - { key: tests.site.csv, path: tests/site.csv }
        # This pod's store. It outlives a container's restart, but not the pod: a rollout or an
        # eviction loses its marks and all else that was published, its history and last good rules,
        # its decisions, reports, audits and accounts. docs/install.md says how to keep them.
        - name: state
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: intentgate
spec:
  selector:
    app.kubernetes.io/name: intentgate
  # No admin port: its pages are about one pod, so reach it by pod.
  ports:
    - name: http
      port: 8700
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: intentgate
spec:
  minAvailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: intentgate
