apiVersion: v1
kind: Service
metadata: {{- include "flux-transform.metadata" . | nindent 2 }}
spec:
  selector: {{- include "flux-transform.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
