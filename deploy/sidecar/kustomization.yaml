# Adds flux-transform to Flux's kustomize-controller pod. List it under components: in the flux-system folder.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - flux-transform.dev_sourcetransforms.yaml
  - networkpolicy.yaml
  - roles.yaml
patches:
  - path: patch.yaml
    target:
      kind: Deployment
      name: kustomize-controller
