#!/usr/bin/env bash
# Installs the programs that `make clients` runs into the given folder.
# Needs Node 20, and micromamba or whichever conda $CONDA names.
set -euo pipefail
dir=$1
mkdir -p "$dir"

cp "$(dirname "$0")/package.json" "$dir"
npm install --prefix "$dir" --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel error

for version in 8.18 9.3; do
  env=$dir/python${version%.*}
  [[ -x $env/bin/python ]] || "${CONDA:-micromamba}" create -y -q -p "$env" -c conda-forge python "elasticsearch=$version"
done

debian=(prometheus-elasticsearch-exporter rsyslog-elasticsearch)
if ! dpkg -s "${debian[@]}" >/dev/null 2>&1; then
  apt-get install -y -qq --no-install-recommends "${debian[@]}" || { echo "As root, run: apt-get install ${debian[*]}" >&2; exit 1; }
fi
