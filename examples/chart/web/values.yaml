replicas: 1
image:
  repository: ghcr.io/example/web
  tag: latest
env: []
