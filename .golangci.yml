version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    errcheck:
      exclude-functions:
        - fmt.Fprintf # To a builder, or to standard error, where a failure has nowhere to go.
        - (*os.File).Close # Files that are written have their Close checked.
    thelper:
      tb:
        name: false
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/flux-transform/flux-transform
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
