# Flux starts from what the Action has committed.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: rendered
  namespace: flux-system
spec:
  interval: 1m
  url: https://github.com/example/fleet
  ref: {branch: rendered}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: fleet
  namespace: flux-system
spec:
  interval: 10m
  path: ./manifests
  prune: true
  sourceRef: {kind: GitRepository, name: rendered}
