version: 1
path: package
valuesFrom:
  - name: cache_ip
    sourceRef: {apiVersion: memcache.cnrm.cloud.google.com/v1beta1, kind: MemcacheInstance, name: cache}
    sourcePath: $.status.discoveryEndpoint
    pattern: '(.+):\d+'
    value: '\1'
