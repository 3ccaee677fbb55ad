#!/usr/bin/env bash
# The first step of action.yml. For a release tag it downloads the program and
# checks it; for any other ref it asks the next steps to build it.
set -euo pipefail

repository=flux-transform/flux-transform
releases=${FLUX_TRANSFORM_RELEASES:-https://github.com/$repository/releases/download}

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }
fail() {
  echo "::error title=flux-transform::$1"
  exit 1
}

suffix='' os='' arch=''
case $RUNNER_OS in
  Linux) os=linux ;;
  macOS) os=darwin ;;
  Windows) os=windows suffix=.exe ;;
esac
case $RUNNER_ARCH in
  X64) arch=amd64 ;;
  ARM64) arch=arm64 ;;
esac

folder=$(mktemp -d "${RUNNER_TEMP//\\//}/flux-transform.XXXXXX")
program=$folder/flux-transform-action$suffix
output program "$program"

# A fork has other code under the same tags. And inside another composite
# action, the runner may give that one's repository and ref.
if [[ $ACTION_REPOSITORY != "$repository" || ! $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ || -z $os || -z $arch ]]; then
  output needs-build true
  # From version 1.21, any Go fetches the toolchain that go.mod names.
  if [[ -z $(go -C "$folder" env GOTOOLCHAIN 2>/dev/null) ]]; then
    output needs-go true
  fi
  exit
fi

download() {
  curl --fail --silent --show-error --location --retry 3 --output "$2" "$releases/$ACTION_REF/$1" ||
    fail "cannot download $1 of the release $ACTION_REF"
}
sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi; }

asset=flux-transform-action_${ACTION_REF#v}_${os}_$arch$suffix
download checksums.txt "$folder/checksums.txt"
download "$asset" "$folder/download"
actual=$(sha256 <"$folder/download")
grep -qxF "${actual%% *}  $asset" "$folder/checksums.txt" || fail "$asset does not match the release's checksums.txt, so it was not run"
chmod +x "$folder/download"
mv "$folder/download" "$program"
