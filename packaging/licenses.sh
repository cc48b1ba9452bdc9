#!/bin/sh
# Prints the licences and notices of everything that is linked into taut.
set -eu
{
  echo "ICU data engine/analysis/icu"
  echo "Go $(go env GOVERSION) $(go env GOROOT)"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/taut | sort -u
} | while read -r name version folder; do
  printf '\n======== %s %s ========\n\n' "$name" "$version"
  find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} + | grep '' ||
    { echo "$name has no licence file in $folder" >&2; exit 1; }
done
