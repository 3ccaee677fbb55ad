# Copy this to .github/workflows/flux.yaml, and put in the folder that Flux starts from.
# A pull request is linted, and gets a comment with what it does to the cluster.
# A push to main is rendered to the branch "rendered".
name: Flux

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  CLUSTER: clusters/production

jobs:
  lint:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
      actions: read # The upload needs it in a private repository.
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: recursive
          persist-credentials: false
      - name: Install flux-transform
        working-directory: ${{ runner.temp }}
        env:
          VERSION: 0.1.0
        run: |
          archive=flux-transform_${VERSION}_linux_amd64.tar.gz
          base=https://github.com/flux-transform/flux-transform/releases/download/v$VERSION
          curl -fsSL --retry 3 -O "$base/$archive" -O "$base/checksums.txt"
          sha256sum --check --ignore-missing checksums.txt
          tar -xzf "$archive" flux-transform
      - name: Lint
        id: lint
        run: '"$RUNNER_TEMP/flux-transform" lint --recursive "$CLUSTER" --format sarif >"$RUNNER_TEMP/lint.sarif"'
      # Findings fail the step above, and are shown on their lines all the same.
      - if: ${{ !cancelled() && steps.lint.outcome != 'skipped' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/lint.sarif
          category: flux-transform

  diff:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    concurrency:
      group: diff-${{ github.ref }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: recursive
      - uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/flux-transform-cache
          key: flux-transform-${{ github.run_id }}
          restore-keys: flux-transform-
      - uses: flux-transform/flux-transform@v0.1.0
        with:
          diff: true
          mode: recursive
          path: ${{ env.CLUSTER }}
          undefined: keep
          charts: true
          fetch: true
          cache-dir: ${{ runner.temp }}/flux-transform-cache

  render:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: recursive
      # Pull requests start from the cache that main has saved.
      - uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/flux-transform-cache
          key: flux-transform-${{ github.run_id }}
          restore-keys: flux-transform-
      - uses: flux-transform/flux-transform@v0.1.0
        with:
          mode: recursive
          path: ${{ env.CLUSTER }}
          undefined: keep
          charts: true
          fetch: true
          cache-dir: ${{ runner.temp }}/flux-transform-cache
          branch: rendered
          output: manifests
          # The GitRepository that reads the branch.
          relink: GitRepository/rendered
          relink-path: manifests
