# The sidecar for Flux Operator: put this patch into your FluxInstance. It is the one in sidecar/patch.yaml.
apiVersion: fluxcd.controlplane.io/v1
kind: FluxInstance
metadata:
  name: flux
  namespace: flux-system
spec:
  distribution: {version: 2.x, registry: ghcr.io/fluxcd}
  kustomize:
    patches:
      - target: {kind: Deployment, name: kustomize-controller}
        patch: |
          - op: add
            path: /spec/template/spec/containers/0/args/-
            value: --feature-gates=ExternalArtifact=true,CancelHealthCheckOnNewRevision=true
          - op: add
            path: /spec/template/metadata/labels/flux-transform.dev~1sidecar
            value: "true"
          - op: add
            path: /spec/template/spec/volumes/-
            value: {name: flux-transform, emptyDir: {}}
          - op: add
            path: /spec/template/spec/containers/-
            value:
              name: flux-transform
              image: ghcr.io/flux-transform/flux-transform:0.1.0
              args:
                - --enable-leader-election
                - --storage-path=/tmp
                - --events-addr=http://notification-controller.$(RUNTIME_NAMESPACE).svc.cluster.local./
              env:
                - name: RUNTIME_NAMESPACE
                  valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
              ports:
                - {name: transform-prom, containerPort: 9791}
              livenessProbe:
                httpGet: {path: /healthz, port: 9792}
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                readOnlyRootFilesystem: true
                runAsNonRoot: true
                seccompProfile: {type: RuntimeDefault}
              volumeMounts:
                - {name: flux-transform, mountPath: /tmp}
