apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: alerts-bot
  namespace: flux-system
spec:
  interval: 10m
  path: ./apps/bot
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  targetNamespace: alerts
  postBuild:
    substitute:
      chat_id: "123456789"
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: support-bot
  namespace: flux-system
spec:
  interval: 10m
  path: ./apps/bot
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  targetNamespace: support
  postBuild:
    substitute:
      chat_id: "@support"
