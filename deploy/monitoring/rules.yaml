apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: flux-transform
spec:
  groups:
    - name: flux-transform
      rules:
        - alert: SourceTransformFailing
          expr: |
            min by (namespace, name) (gotk_reconcile_condition{kind="SourceTransform", type="Ready", status="False"}) == 1
            unless on (namespace, name) gotk_suspend_status{kind="SourceTransform"} == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "SourceTransform {{ $labels.namespace }}/{{ $labels.name }} is not ready."
            description: Flux still applies its last good artifact. Its status has the file, the line and the fix.
        - alert: SourceTransformSlow
          expr: max by (namespace, name) (flux_transform_render_duration_seconds) > 60
          for: 5m
          labels: {severity: info}
          annotations:
            summary: "SourceTransform {{ $labels.namespace }}/{{ $labels.name }} took over a minute to render."
            description: It fails at the limit buildSeconds, which is 120 by default. Split its build, or give the controller more CPU time.
        - alert: SourceTransformStale
          expr: time() - max by (namespace, name) (flux_transform_current_timestamp_seconds) > 3600
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "SourceTransform {{ $labels.namespace }}/{{ $labels.name }} has not been up to date for an hour."
            description: Changes to its source do not reach the cluster. It fails, it waits, or the controller does not get to it.
        - alert: FluxTransformAbsent
          expr: absent(controller_runtime_active_workers{controller="sourcetransform"})
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: No flux-transform controller reports metrics.
            description: While it is down, Kustomizations that read its artifacts apply nothing, and correct no drift.
