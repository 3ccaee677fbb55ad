# Flux's own policies let other namespaces scrape only port 8080. That is
# listed too, or this policy would close it where Flux is installed without them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: allow-scraping-flux-transform
  namespace: flux-system
spec:
  podSelector:
    matchLabels:
      flux-transform.dev/sidecar: "true"
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {}
      ports:
        - port: 8080
        - port: 9791
