# yaml-language-server: $schema=../docs/flux-transform.schema.json
version: 1
images:
  registry: registry.example.com
targets:
  - name: app
    path: app
    output: rendered/app
    varsFile: prod.env
  - name: repository
    mode: recursive
    root: repository
    path: repository/cluster
    output: rendered/repository
    relink: GitRepository/rendered
