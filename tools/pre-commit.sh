#!/bin/sh
# The entry of the pre-commit hooks. It compiles the CLI once, in pre-commit's
# copy of this revision. pre-commit's own support for Go would compile every
# package of the module, with the sidecar and the Action.
set -eu

top=$(cd "$(dirname "$0")/.." && pwd)
program=$top/bin/pre-commit/flux-transform.exe # Only Windows minds the extension.

if [ ! -x "$program" ]; then
  if ! command -v go >/dev/null; then
    echo "flux-transform: the hook needs Go on the PATH. To have pre-commit install it, see" >&2
    echo "https://github.com/flux-transform/flux-transform/blob/main/docs/pre-commit.md#without-go" >&2
    exit 1
  fi
  # What the user sets for their own Go code must not apply.
  GOWORK=off GOFLAGS=-mod=readonly GOOS='' GOARCH='' go -C "$top" build -buildvcs=false -o "$program.$$" ./cmd/flux-transform
  mv "$program.$$" "$program"
fi
exec "$program" "$@"
