apiVersion: v2
name: flux-transform
description: Type-safe variable substitution and registry mirroring for Flux, as a Deployment of its own
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
home: https://github.com/flux-transform/flux-transform
sources:
  - https://github.com/flux-transform/flux-transform
keywords: [flux, gitops, kustomize, envsubst]
annotations:
  artifacthub.io/license: Apache-2.0
