# For Prometheus Operator, and a Grafana that loads dashboards from labelled ConfigMaps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: flux-system
resources:
  - podmonitors.yaml
  - rules.yaml
configMapGenerator:
  - name: flux-transform-dashboard
    files: [flux-transform.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
