{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "flux-transform.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "flux-transform.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: http
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ include "flux-transform.fluxNamespace" . | quote }}
          podSelector:
            matchExpressions:
              - key: app
                operator: In
                values:
                  - kustomize-controller
                  {{- range .Values.flux.shards }}
                  - {{ printf "kustomize-controller-%s" . | quote }}
                  {{- end }}
        # One SourceTransform may be the source of another.
        - podSelector:
            matchLabels: {{- include "flux-transform.selector" . | nindent 14 }}
        {{- range .Values.networkPolicy.extraFrom }}
        - {{ toJson . }}
        {{- end }}
    - ports:
        - port: http-prom
{{- end }}
