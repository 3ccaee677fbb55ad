# One for each mode. With honorLabels, the label namespace is that of the SourceTransform.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: flux-transform-sidecar
spec:
  selector:
    matchLabels:
      flux-transform.dev/sidecar: "true"
  podMetricsEndpoints:
    - {port: transform-prom, honorLabels: true}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: flux-transform
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: flux-transform
  podMetricsEndpoints:
    - {port: http-prom, honorLabels: true}
