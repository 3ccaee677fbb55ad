values:
  hub: {token: licence, apimanagement: {enabled: true}}
  deployment:
    initContainers:
      - {name: permissions, image: "busybox:1.36"}
    additionalContainers:
      - {name: logs, image: "ghcr.io/acme/logs:2"}
