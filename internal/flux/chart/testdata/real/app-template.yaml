values:
  controllers:
    main:
      initContainers:
        wait: {image: {repository: busybox, tag: "1.36"}}
      containers:
        app:
          image: {repository: ghcr.io/acme/app, tag: "1.2@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
          env: {WORKER_IMAGE: "quay.io/acme/worker:4"}
    backup:
      type: cronjob
      cronjob: {schedule: "@daily"}
      containers:
        app: {image: {repository: restic/restic, tag: "0.18.0"}}
  configMaps:
    settings:
      data: {settings.yaml: "runner:\n  image: ghcr.io/acme/runner:5\n"}
