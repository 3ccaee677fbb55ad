{{- define "flux-transform.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 57 | trimSuffix "-" -}}
{{- end -}}

{{- define "flux-transform.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "flux-transform.labels" -}}
{{ include "flux-transform.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "flux-transform.metadata" -}}
name: {{ include "flux-transform.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "flux-transform.labels" . | nindent 2 }}
{{- end -}}

{{- define "flux-transform.fluxNamespace" -}}
{{- .Values.flux.namespace | default .Release.Namespace -}}
{{- end -}}
