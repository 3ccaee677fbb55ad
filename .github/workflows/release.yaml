name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions:
  contents: read

# go.mod names the oldest Go that works. A release needs the newest, for its security fixes.
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          check-latest: true
      - run: go test ./...
      - run: go run golang.org/x/vuln/cmd/govulncheck@latest ./...

  binaries:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # For the changelog.
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          check-latest: true
          cache: false
      - uses: anchore/sbom-action/download-syft@v0
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2.11"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: dist/checksums.txt

  image-and-chart:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: echo "VERSION=${GITHUB_REF_NAME#v}" >>"$GITHUB_ENV"
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: docker/build-push-action@v6
        id: image
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          build-args: VERSION=${{ env.VERSION }}
          tags: ghcr.io/flux-transform/flux-transform:${{ env.VERSION }}
          labels: org.opencontainers.image.source=https://github.com/flux-transform/flux-transform
          sbom: true
          push: true
      - uses: actions/attest-build-provenance@v3
        with:
          subject-name: ghcr.io/flux-transform/flux-transform
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true
      - uses: azure/setup-helm@v4
      # The chart goes last, so that the image that it names exists. Helm uses Docker's login.
      - name: Publish the chart
        run: |
          helm package charts/flux-transform --version "$VERSION" --app-version "$VERSION" --destination "$RUNNER_TEMP"
          helm push "$RUNNER_TEMP/flux-transform-$VERSION.tgz" oci://ghcr.io/flux-transform/charts
