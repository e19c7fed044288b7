apiVersion: apps/v1
kind: Deployment
metadata:
  name: intentgate
spec:
  replicas: 2
  strategy:
    rollingUpdate:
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
            - name: store
              mountPath: /etc/intentgate/store
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: rules
          configMap:
            name: intentgate-rules
        # The last good revision, for a container that restarts while PostgreSQL is down.
        - name: state
          emptyDir: {}
        # Its key `url` is the database. Any other, such as a CA's certificate, lies beside it.
        - name: store
          secret:
            secretName: intentgate-store
            defaultMode: 0440
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: intentgate
spec:
  selector:
    app.kubernetes.io/name: intentgate
  ports:
    - name: http
      port: 8700
      targetPort: http
---
# Apart, so that what may reach the traffic needn't reach this.
apiVersion: v1
kind: Service
metadata:
  name: intentgate-workbench
spec:
  selector:
    app.kubernetes.io/name: intentgate
  ports:
    - name: admin
      port: 8701
      targetPort: admin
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
