version: 2
project_name: flux-transform

builds:
  - &program
    id: cli
    main: ./cmd/flux-transform
    binary: flux-transform
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: action
    main: ./cmd/action
    binary: flux-transform-action

archives:
  - id: cli
    ids: [cli]
    name_template: "flux-transform_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md]
  # cmd/action/find.sh downloads these by name.
  - id: action
    ids: [action]
    name_template: "flux-transform-action_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [binary]

checksum:
  name_template: checksums.txt
  algorithm: sha256

sboms:
  - artifacts: binary

changelog:
  use: git
  sort: asc

release:
  github:
    owner: flux-transform
    name: flux-transform
  prerelease: auto
