#!/bin/sh
# Installs wheels over PyPI's, each only if its checksum is right: add-wheel.sh "NAME.whl URL SHA256"...
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

for wheel in "$@"; do
    [ -n "$wheel" ] || continue
    echo "$wheel" | {
        read -r name url sha256
        curl --fail --silent --show-error --location --output "$folder/$name" "$url"
        echo "$sha256  $folder/$name" | sha256sum --check
        pip install --no-cache-dir --no-deps --force-reinstall "$folder/$name"
    }
done
