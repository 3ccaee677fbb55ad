apiVersion: apps/v1
kind: Deployment
metadata: {{- include "flux-transform.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "flux-transform.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "flux-transform.labels" . | nindent 8 }}
      annotations: {{- merge (deepCopy .Values.podAnnotations) (dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080") | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "flux-transform.name" . }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: manager
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --enable-leader-election
            - --storage-path=/data
            - --storage-addr=:9090
            - --storage-adv-addr={{ include "flux-transform.name" . }}.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}.
            - --metrics-addr=:8080
            - --health-addr=:9440
            - --concurrent={{ .Values.concurrent }}
            - --log-level={{ .Values.logLevel }}
            - --no-cross-namespace-refs={{ not .Values.allowCrossNamespaceRefs }}
            - --allow-secret-variables={{ .Values.allowSecretVariables }}
            {{- with .Values.liveValues.defaultServiceAccount }}
            - --default-service-account={{ . }}
            {{- end }}
            {{- if .Values.flux.notifications }}
            - --events-addr=http://notification-controller.{{ include "flux-transform.fluxNamespace" . }}.svc.{{ .Values.clusterDomain }}./
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: RUNTIME_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - {name: http, containerPort: 9090}
            - {name: http-prom, containerPort: 8080}
            - {name: healthz, containerPort: 9440}
          livenessProbe:
            httpGet: {path: /healthz, port: healthz}
          readinessProbe:
            httpGet: {path: /readyz, port: healthz}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          emptyDir: {{ toJson .Values.storage }}
        - name: tmp
          emptyDir: {}
