{{- $name := include "flux-transform.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "flux-transform.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "flux-transform.labels" . | nindent 4 }}
rules:
  - apiGroups: [flux-transform.dev]
    resources: [sourcetransforms]
    verbs: [get, list, watch, patch]
  - apiGroups: [flux-transform.dev]
    resources: [sourcetransforms/status]
    verbs: [patch]
  # An owner reference that blocks deletion needs this.
  - apiGroups: [flux-transform.dev]
    resources: [sourcetransforms/finalizers]
    verbs: [update]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, buckets, helmrepositories]
    verbs: [list, watch]
  # With spec.charts, source-controller is asked for the chart of a release before that is applied.
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [helmcharts]
    verbs: [list, watch, create, delete]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [externalartifacts]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [externalartifacts/status]
    verbs: [update]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps{{ if .Values.allowSecretVariables }}, secrets{{ end }}]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  {{- if .Values.liveValues.enabled }}
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
  {{- end }}
  # It asks whether the API server limits requests by itself.
  - nonResourceURLs: [/livez/ping]
    verbs: [head]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "flux-transform.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "flux-transform.metadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "flux-transform.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
