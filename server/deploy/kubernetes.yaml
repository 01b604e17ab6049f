# Three replicas with mutual TLS. The secret knight-tls must hold tls.crt, tls.key and ca.crt.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: knight
spec:
  replicas: 3
  selector:
    matchLabels: {app: knight}
  template:
    metadata:
      labels: {app: knight}
    spec:
      # A service named knight would otherwise inject KNIGHT_* variables among our settings.
      enableServiceLinks: false
      # This must exceed --drain-delay plus --grace-period, which is 10s by default.
      terminationGracePeriodSeconds: 20
      containers:
        - name: knight
          image: knight:0.1.0
          args:
            - --listen=0.0.0.0:50051
            - --metrics-listen=0.0.0.0:9090
            - --cert=/tls/tls.crt
            - --key=/tls/tls.key
            - --cacert=/tls/ca.crt
            - --workers=2
            - --max-connections=256
            - --max-streams=384
            - --work-budget=256MiB
            - --stream-window=64KiB
            - --drain-delay=5s
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9090}
          # Kubernetes' gRPC probes cannot use TLS, so these ask the plain HTTP port.
          readinessProbe:
            httpGet: {path: /health, port: metrics}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /health, port: metrics}
            periodSeconds: 10
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {cpu: "2", memory: 1536Mi}
          # These meet the `restricted` Pod Security Standard.
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: knight-tls}
---
apiVersion: v1
kind: Service
metadata:
  name: knight
spec:
  selector: {app: knight}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
# This name has an address for each ready replica, so that callers can spread their work.
apiVersion: v1
kind: Service
metadata:
  name: knight-replicas
spec:
  clusterIP: None
  selector: {app: knight}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
