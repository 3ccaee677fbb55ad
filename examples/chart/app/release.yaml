apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  namespace: flux-system
spec:
  interval: 1h
  chart:
    spec:
      chart: ./web
      sourceRef: {kind: GitRepository, name: flux-system}
  values:
    replicas: ${replicas:=2}
    image:
      tag: ${date} # With Flux, the pod asks for web:2.0261229e+07.
    env:
      - name: CHAT_ID
        value: ${chat_id} # With Flux, this is a number, and Helm cannot install the pod.
