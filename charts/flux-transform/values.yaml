image:
  repository: ghcr.io/flux-transform/flux-transform
  # The default is the chart's appVersion. It may end in @sha256:….
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Every replica renders and serves. One of them writes to the API server.
replicas: 1

# Lets values from Secrets into artifacts, which cross the network unencrypted,
# and lets the controller read every Secret. Sidecar mode needs neither.
allowSecretVariables: false
# Lets a SourceTransform name a source or a dependency in another namespace.
allowCrossNamespaceRefs: false
# Lets the built-in roles view, edit and admin cover SourceTransforms, as they cover Flux's own kinds.
aggregateRoles: true

liveValues:
  # Lets the controller impersonate service accounts, to read live objects as them.
  enabled: false
  # The account for a SourceTransform that names none.
  defaultServiceAccount: ""

flux:
  # Where Flux runs. The default is the release's namespace.
  namespace: ""
  # The shards of kustomize-controller, whose pods have the label app: kustomize-controller-SHARD.
  shards: []
  # Sends events to notification-controller, for Alerts.
  notifications: true
clusterDomain: cluster.local

networkPolicy:
  # Lets only kustomize-controller download artifacts.
  enabled: true
  # More peers that may, as in a NetworkPolicy's from.
  extraFrom: []

# Renders at a time. Half of them may be slow ones.
concurrent: 4
logLevel: info
# More flags, such as --limit=treeBytes=1Gi.
extraArgs: []

resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    # The controller and each concurrent build get an equal share.
    memory: 2Gi
# The emptyDir for artifacts and unpacked sources, such as {medium: Memory, sizeLimit: 1Gi}.
storage: {}

podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
