#!/usr/bin/env bash
# Installs conda-forge packages into a cache outside the checkout, and prints the folder of their programs.
set -euo pipefail

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/flux-transform/tools-$(echo "$*" | cksum | cut -d' ' -f1)"
if [ ! -e "$prefix/.complete" ]; then
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  touch "$prefix/.complete"
fi
echo "$prefix/bin"
