version: 1
mode: build
path: apps/bot
images:
  registry: registry.example.com
targets:
  - name: staging
    varsFile: vars/staging.env
    output: manifests/staging
  - name: production
    varsFile: vars/production.env
    output: manifests/production
