apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: rendered
  namespace: flux-system
spec:
  interval: 1m
  url: https://github.com/example/fleet
  ref:
    branch: rendered
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: bot-staging
  namespace: flux-system
spec:
  interval: 10m
  path: ./manifests/staging
  prune: true
  sourceRef: {kind: GitRepository, name: rendered}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: bot-production
  namespace: flux-system
spec:
  interval: 10m
  path: ./manifests/production
  prune: true
  sourceRef: {kind: GitRepository, name: rendered}
