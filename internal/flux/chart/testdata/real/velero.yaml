values:
  deployNodeAgent: true
  cleanUpCRDs: true
  namespace: {labels: {team: backup}}
  initContainers:
    - {name: aws, image: "velero/velero-plugin-for-aws:v1.13.0"}
  configuration:
    backupStorageLocation: [{name: main, provider: aws, bucket: backups}]
    volumeSnapshotLocation: [{name: main, provider: aws}]
  configMaps:
    restore-helper:
      labels: {velero.io/plugin-config: ""}
      data: {image: "velero/velero-restore-helper:v1.10.2"}
