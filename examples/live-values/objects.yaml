# What `kubectl get memcacheinstances --namespace shop -o yaml` prints once the instance runs, in short.
apiVersion: v1
kind: List
items:
  - apiVersion: memcache.cnrm.cloud.google.com/v1beta1
    kind: MemcacheInstance
    metadata:
      name: cache
      namespace: shop
    status:
      discoveryEndpoint: 10.19.208.3:11211
