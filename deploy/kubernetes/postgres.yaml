# A small PostgreSQL for trying intentgate: one pod, with no standby, no backups and no TLS.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: intentgate-postgres
spec:
  replicas: 1
  serviceName: intentgate-postgres
  selector:
    matchLabels:
      app.kubernetes.io/name: intentgate-postgres
  template:
    metadata:
      labels:
        app.kubernetes.io/name: intentgate-postgres
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: postgres
          image: postgres:17
          env:
            - { name: POSTGRES_USER, value: intentgate }
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: { name: intentgate-store, key: password }
            # A volume's root can have lost+found, and initdb wants an empty folder.
            - { name: PGDATA, value: /var/lib/postgresql/data/store }
          ports:
            - name: postgres
              containerPort: 5432
          readinessProbe:
            exec:
              command: [pg_isready, --host, 127.0.0.1, --username, intentgate]
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: socket, mountPath: /var/run/postgresql }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: socket, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: intentgate-postgres
spec:
  selector:
    app.kubernetes.io/name: intentgate-postgres
  ports:
    - name: postgres
      port: 5432
      targetPort: postgres
---
# It holds users' questions.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: intentgate-postgres
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: intentgate-postgres
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: intentgate
      ports:
        - port: postgres
