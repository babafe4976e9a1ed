version: "2"

run:
  build-tags: [odbc]

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, lll, nolintlint, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    lll:
      line-length: 120
      tab-width: 4
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: var-naming
        - name: indent-error-flow
        - name: receiver-naming

    # Imports go downwards. The first rules are the layers of docs/architecture.md, from the top. Each keeps its layer
    # from all code but tests, the layers above and itself. A folder that no rule names is in the bottom layer.
    depguard:
      rules:
        fronts:
          files:
            - &internal "**/internal/**"
            - &tests "!$test"
            - &suites "!**/internal/{testkit,*/*test}/**"
            - &fronts "!**/internal/{apptest,biztalk,console,operate,scaffold,selftest,service}/**"
          deny:
            - {pkg: github.com/waybill/waybill/internal/apptest, desc: &up imports go downwards}
            - {pkg: github.com/waybill/waybill/internal/biztalk, desc: *up}
            - {pkg: github.com/waybill/waybill/internal/console, desc: *up}
            - {pkg: github.com/waybill/waybill/internal/operate, desc: *up}
            - {pkg: github.com/waybill/waybill/internal/scaffold, desc: *up}
            - {pkg: github.com/waybill/waybill/internal/selftest, desc: *up}
            - {pkg: github.com/waybill/waybill/internal/service, desc: *up}
        host:
          files: [*internal, *tests, *suites, *fronts, &host "!**/internal/host/**"]
          deny:
            - {pkg: github.com/waybill/waybill/internal/host, desc: *up}
        app:
          files: [*internal, *tests, *suites, *fronts, *host, &app "!**/internal/{app,builtin}/**"]
          deny:
            - {pkg: github.com/waybill/waybill/internal/app, desc: *up}
            - {pkg: github.com/waybill/waybill/internal/builtin, desc: *up}
        flow:
          files: [*internal, *tests, *suites, *fronts, *host, *app, &flow "!**/internal/{orchestration,route}/**"]
          deny:
            - {pkg: github.com/waybill/waybill/internal/orchestration, desc: *up}
            - {pkg: github.com/waybill/waybill/internal/route, desc: *up}
        adapter:
          files: [*internal, *tests, *suites, *fronts, *host, *app, *flow, &adapter "!**/internal/{adapter,lookup}/**"]
          deny:
            - {pkg: github.com/waybill/waybill/internal/adapter, desc: *up}
            - {pkg: github.com/waybill/waybill/internal/lookup, desc: *up}
        database:
          files: [*internal, *tests, *suites, *fronts, *host, *app, *flow, *adapter,
            &database "!**/internal/database/**"]
          deny:
            - {pkg: github.com/waybill/waybill/internal/database, desc: *up}
        messages:
          files: [*internal, *tests, *suites, *fronts, *host, *app, *flow, *adapter, *database,
            &messages "!**/internal/{box,mapping,pipeline}/**"]
          deny:
            - {pkg: github.com/waybill/waybill/internal/box, desc: *up}
            - {pkg: github.com/waybill/waybill/internal/mapping, desc: *up}
            - {pkg: github.com/waybill/waybill/internal/pipeline, desc: *up}
        lang:
          files: [*internal, *tests, *suites, *fronts, *host, *app, *flow, *adapter, *database, *messages,
            &lang "!**/internal/lang/**"]
          deny:
            - {pkg: github.com/waybill/waybill/internal/lang, desc: *up}
        format:
          files: [*internal, *tests, *suites, *fronts, *host, *app, *flow, *adapter, *database, *messages, *lang,
            "!**/internal/format/**"]
          deny:
            - {pkg: github.com/waybill/waybill/internal/format, desc: *up}

        # The seams, which hold even where the layers would allow an import.
        adapters-do-not-know-the-box:
          files: ["**/internal/{adapter,database}/**", *tests, *suites]
          deny:
            - {pkg: github.com/waybill/waybill/internal/box, desc: only the host writes to the box}
        the-core-knows-no-adapter:
          files: ["**/internal/{app,host,orchestration,route}/**", *tests]
          deny:
            - {pkg: github.com/waybill/waybill/internal/adapter/, desc: ask the adapter's Traits}
            - {pkg: github.com/waybill/waybill/internal/builtin, desc: take the app.Parts that the caller gives}
        only-builtin-knows-a-dialect:
          files: [*internal, *tests, *suites, "!**/internal/{builtin,database}/**"]
          list-mode: lax
          allow:
            - github.com/waybill/waybill/internal/database/dialecttest
            - github.com/waybill/waybill/internal/database/kit
            - github.com/waybill/waybill/internal/database/sample
          deny:
            - {pkg: github.com/waybill/waybill/internal/database/, desc: ask the database.Dialect}
        xml-stands-alone:
          files: ["**/internal/xml/**", *tests]
          list-mode: lax
          allow: [github.com/waybill/waybill/internal/charset, github.com/waybill/waybill/internal/xml]
          deny:
            - {pkg: github.com/waybill/waybill/, desc: xml knows nothing of Waybill}
        testkit-is-for-tests:
          files: ["**/{cmd,internal}/**", *tests, *suites]
          deny:
            - {pkg: github.com/waybill/waybill/internal/testkit, desc: it must not be in the binary}
  exclusions:
    presets: [std-error-handling]
    rules:
      # A struct tag cannot be folded.
      - linters: [lll]
        source: '`(\w+:"([^"\\]|\\.)*" ?)+`$'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/waybill/waybill]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
