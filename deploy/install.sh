#!/bin/sh
# Installs the daemon in a Jetson image, for the CPU: install.sh PYTHON CONSTRAINTS "BACKBONE..."
set -eu
python=$1 constraints=$2 backbones=$3

apt-get update
# OpenBLAS, OpenMPI and OpenMP are for NVIDIA's builds of torch.
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    "$python" "$python-venv" python3-venv ca-certificates curl \
    gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad \
    libopenblas-dev libopenmpi-dev libomp-dev
rm -rf /var/lib/apt/lists/*

"$python" -m venv /opt/clickbait
# Ubuntu 18.04's pip does not recognise today's aarch64 wheels.
/opt/clickbait/bin/pip install --no-cache-dir pip==25.0.1
CLICKBAIT_SKIP_PAGE=1 /opt/clickbait/bin/pip install --no-cache-dir --only-binary :all: --constraint "$constraints" \
    "$(dirname "$0")/.."

for backbone in $backbones; do
    /opt/clickbait/bin/clickbait models fetch "$backbone"
done

useradd --system --create-home --groups video,dialout clickbait
mkdir -p /var/lib/clickbait "$CLICKBAIT_CACHE"
chown -R clickbait /var/lib/clickbait "$CLICKBAIT_CACHE"
