# Lets the replicas share conversations. Questions are still decided while it is down, and what it
# holds expires in 30 minutes, so it has one replica and no disk.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intentgate-valkey
spec:
  replicas: 1
  # Two at once would each see half of a conversation.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: intentgate-valkey
  template:
    metadata:
      labels:
        app.kubernetes.io/name: intentgate-valkey
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: valkey
          image: valkey/valkey:9.1
          command: [valkey-server]
          args: [--save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru, --protected-mode, "no"]
          ports:
            - name: redis
              containerPort: 6379
          readinessProbe:
            tcpSocket: { port: redis }
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 384Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: intentgate-valkey
spec:
  selector:
    app.kubernetes.io/name: intentgate-valkey
  ports:
    - name: redis
      port: 6379
      targetPort: redis
---
# It has no password, and holds users' questions.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: intentgate-valkey
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: intentgate-valkey
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: intentgate
      ports:
        - port: redis
