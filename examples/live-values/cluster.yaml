# The same package through the sidecar, from a GitRepository named shop.
apiVersion: flux-transform.dev/v1alpha1
kind: SourceTransform
metadata:
  name: shop
  namespace: shop
spec:
  sourceRef: {kind: GitRepository, name: shop}
  build: {path: ./package}
  serviceAccountName: cache-reader
  valuesFrom:
    - name: cache_ip
      sourceRef: {apiVersion: memcache.cnrm.cloud.google.com/v1beta1, kind: MemcacheInstance, name: cache}
      sourcePath: $.status.discoveryEndpoint
      pattern: '(.+):\d+'
      value: '\1'
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: shop
spec:
  interval: 1h
  prune: true
  sourceRef: {kind: ExternalArtifact, name: shop}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cache-reader
  namespace: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cache-reader
  namespace: shop
rules:
  - apiGroups: [memcache.cnrm.cloud.google.com]
    resources: [memcacheinstances]
    resourceNames: [cache]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cache-reader
  namespace: shop
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cache-reader}
subjects:
  - {kind: ServiceAccount, name: cache-reader, namespace: shop}
