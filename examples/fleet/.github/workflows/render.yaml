name: Render
on:
  push:
    branches: [main]
jobs:
  render:
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: flux-transform/flux-transform@v0.1.0
        with:
          mode: recursive
          path: clusters/prod
          charts: true
          registry: registry.example.com
          branch: rendered
          output: manifests
          relink: GitRepository/rendered
          relink-path: manifests
