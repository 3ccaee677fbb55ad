replicas: 1
image:
  repository: docker.io/library/nginx
  tag: "1.28"
