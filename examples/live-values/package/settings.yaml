apiVersion: v1
kind: ConfigMap
metadata:
  name: cache-settings
  namespace: shop
  annotations:
    config.kubernetes.io/apply-time-mutation: |
      - sourceRef:
          group: memcache.cnrm.cloud.google.com
          kind: MemcacheInstance
          name: cache
        sourcePath: $.status.discoveryEndpoint
        pattern: ':(\d+)$'
        targetPath: $.data.port
        token: ${cache-port}
data:
  port: ${cache-port}
