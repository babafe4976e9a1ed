#!/bin/sh
# Gathers the licences of Go and of every module in the program, which ask to be shipped with it.
set -eu
mkdir -p "$(dirname "$1")"
{
    echo "go $(go env GOROOT)"
    for system in linux darwin windows; do
        CGO_ENABLED=0 GOOS=$system go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/waybill
    done | sort -u
} | while read -r module dir; do
    [ -n "$module" ] || continue
    printf '\n==== %s ====\n\n' "$module"
    find "$dir" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
done >"$1"
