version: 2
project_name: waybill

builds:
  - &static
    id: static
    main: ./cmd/waybill
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  # It loads unixODBC, and so needs the C library. On Windows the static build has ODBC already.
  - <<: *static
    id: odbc
    goos: [linux, darwin]
    tags: [odbc]

before:
  hooks:
    - packaging/notices.sh build/NOTICES.txt

archives:
  - &archive
    id: static
    ids: [static]
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - {src: build/NOTICES.txt, strip_parent: true}
      - docs/*.md
      - docs/*.png
      - {src: cmd/waybill/completions/*, dst: completions, strip_parent: true}
  - <<: *archive
    id: odbc
    ids: [odbc]
    name_template: "{{ .ProjectName }}_{{ .Version }}_odbc_{{ .Os }}_{{ .Arch }}"

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb, rpm]
    ids: [static]
    file_name_template: "{{ .ConventionalFileName }}"
    homepage: https://github.com/waybill/waybill
    maintainer: The Waybill project
    license: Apache-2.0
    section: net
    description: |-
      Integration server for the jobs that teams give to BizTalk
      Waybill polls databases, takes files and requests, maps and routes messages,
      runs long processes, and writes each outcome back to its row.
    recommends: [ca-certificates]
    contents:
      - {src: packaging/waybill.service, dst: /usr/lib/systemd/system/waybill.service, file_info: {mode: 0644}}
      - {src: cmd/waybill/completions/bash, dst: /usr/share/bash-completion/completions/waybill}
      - {src: cmd/waybill/completions/fish, dst: /usr/share/fish/vendor_completions.d/waybill.fish}
      - {src: cmd/waybill/completions/zsh, dst: /usr/share/zsh/vendor-completions/_waybill, packager: deb}
      - {src: cmd/waybill/completions/zsh, dst: /usr/share/zsh/site-functions/_waybill, packager: rpm}
      - {src: LICENSE, dst: /usr/share/doc/waybill/copyright, packager: deb}
      - {src: LICENSE, dst: /usr/share/licenses/waybill/LICENSE, type: license, packager: rpm}
      - {src: build/NOTICES.txt, dst: /usr/share/doc/waybill/NOTICES.txt}
      - {src: README.md, dst: /usr/share/doc/waybill/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/waybill/CHANGELOG.md}
      - {src: docs/*.md, dst: /usr/share/doc/waybill/docs/}
      - {src: docs/*.png, dst: /usr/share/doc/waybill/docs/}
    scripts:
      postinstall: packaging/postinstall.sh
      preremove: packaging/preremove.sh
      postremove: packaging/postremove.sh
    # For useradd, and for the unit's /bin/kill.
    overrides:
      deb: {dependencies: [passwd, procps]}
      rpm: {dependencies: [shadow-utils, util-linux]}

changelog:
  disable: true

release:
  draft: true
  prerelease: auto
  footer: "[What is new](https://github.com/waybill/waybill/blob/{{ .Tag }}/CHANGELOG.md)"
