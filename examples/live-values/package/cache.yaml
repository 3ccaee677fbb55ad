apiVersion: memcache.cnrm.cloud.google.com/v1beta1
kind: MemcacheInstance
metadata:
  name: cache
  namespace: shop
spec:
  region: europe-west1
  nodeCount: 1
  nodeConfig:
    cpuCount: 1
    memorySizeMb: 1024
