values:
  redis: {enabled: true}
  faults: {testFail: true, testTimeout: true}
  tls: {enabled: true, secretName: tls}
  hpa: {enabled: true, cpu: 80}
  serviceMonitor: {enabled: true}
  hooks:
    preInstall: {job: {enabled: true}}
    postUpgrade: {job: {enabled: true}}
