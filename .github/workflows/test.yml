name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    container: golang:1.26-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  sqlserver:
    runs-on: ubuntu-24.04
    container: golang:1.26-bookworm
    timeout-minutes: 90
    services:
      sqlserver:
        image: mcr.microsoft.com/mssql/server:2022-latest
        env:
          ACCEPT_EULA: "Y"
          MSSQL_PID: Developer
          MSSQL_SA_PASSWORD: Throwaway-1433 # the server lasts for this job, and publishes no port
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -C -b -S localhost -U sa -P Throwaway-1433 -Q 'SELECT 1'"
          --health-interval 5s --health-timeout 5s --health-retries 30
    env:
      WAYBILL_TEST_SQLSERVER_URL: sqlserver://sa:Throwaway-1433@sqlserver:1433
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: |
          apt-get update -q
          DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
            postgresql mariadb-server libxml2-utils xsltproc chromium openssh-server sqlite3 unixodbc odbc-postgresql
      # One package at a time, since SQL Server creates one database at a time.
      - run: go test -p 1 -timeout 60m ./...

  service:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2022]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version: "1.26"}
      - name: Run the tests of what differs on Windows
        if: runner.os == 'Windows'
        run: go test ./internal/adapter/file ./internal/private ./internal/winpath
      - run: go install ./cmd/waybill
      - name: Run the demo, and then the same app as a service
        shell: bash
        run: |
          app="$RUNNER_TEMP/100% an app"
          admin() { if [ "$RUNNER_OS" = Linux ]; then sudo "$(command -v waybill)" "$@"; else waybill "$@"; fi; }
          waybill demo "$app" --drain
          admin service install -C "$app"
          admin service start -C "$app"
          curl --fail --retry 10 --retry-all-errors http://127.0.0.1:7700/readyz
          admin service restart -C "$app"
          admin service uninstall -C "$app"

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version: "1.26"}
      - uses: goreleaser/goreleaser-action@v6
        with: {version: "~> v2", args: release --snapshot --clean}
      - name: Run the deb's service
        run: |
          sudo apt-get install -qy ./dist/waybill_*_amd64.deb
          sudo -u waybill waybill demo /var/lib/waybill --drain
          sudo systemctl enable --now waybill
          curl --fail --retry 10 --retry-all-errors http://127.0.0.1:7700/readyz
          sudo systemctl reload waybill
          sudo apt-get purge -qy waybill
          sudo test -f /var/lib/waybill/.waybill/box.db
      - run: docker build -t waybill . && docker run --rm waybill demo --drain
