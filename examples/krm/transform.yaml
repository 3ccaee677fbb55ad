apiVersion: flux-transform.dev/v1alpha1
kind: Transform
metadata:
  name: production
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: flux-transform
        args: [krm]
spec:
  substitute:
    chat_id: 123456789
    replicas: 3
  images:
    registry: registry.example.com
