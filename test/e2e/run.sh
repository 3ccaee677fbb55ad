#!/usr/bin/env bash
# Installs an API server and Flux's controllers, then runs the suite. Its arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")"

tools=$(../../tools/install.sh etcd=3 kubernetes-server=1.34 kubernetes-helm=4 kustomize=5.8 flux=2.8 go-sops=3)

# The controllers need a later Go than the project, and take a quarter of an hour to build.
# helm-controller has a module of its own, since source-controller needs an older go-digest.
flux="${XDG_CACHE_HOME:-$HOME/.cache}/flux-transform/flux-$(cat controllers/go.mod controllers/helm/go.mod | cksum | cut -d' ' -f1)"
if [ ! -e "$flux/.complete" ]; then
  rm -rf "$flux"
  mkdir -p "$flux/crds"
  for pair in source:controllers kustomize:controllers helm:controllers/helm; do
    module="github.com/fluxcd/${pair%:*}-controller" folder=${pair#*:}
    GOTOOLCHAIN=go1.27.3 go -C "$folder" build -o "$flux/" "$module"
    install -m 644 "$(GOTOOLCHAIN=go1.27.3 go -C "$folder" list -f '{{.Dir}}' "$module")"/config/crd/bases/*.yaml "$flux/crds"
  done
  touch "$flux/.complete"
fi

E2E_TOOLS="$tools" E2E_FLUX="$flux" exec go test -tags e2e -count 1 -timeout 30m . "$@"
