version: "2"

run:
  timeout: 10m
  build-tags: [spark]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - exptostd
    - gocheckcompilerdirectives
    - gocritic
    - gosec
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nilnil
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - sloglint
    - testifylint
    - thelper
    - tparallel
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    # Imports point one way: cmd → api and the adapters → service → store, compute.
    # In lax mode the longest matching prefix decides, and other modules are allowed.
    depguard:
      rules:
        compute:
          list-mode: lax
          files: ["${base-path}/compute/**", "!$test"]
          allow:
            - github.com/covisit/covisit/compute
            - github.com/covisit/covisit/internal/rank
            - github.com/covisit/covisit/internal/contingency
            - github.com/covisit/covisit/internal/fraction
            - github.com/covisit/covisit/internal/interruptible
            - github.com/covisit/covisit/internal/parallel
            - github.com/covisit/covisit/internal/splitmix
          deny:
            - { pkg: github.com/covisit/covisit, desc: compute stands alone as a library }
            - { pkg: github.com/jackc/pgx, desc: compute does no I/O }
            - { pkg: net/http, desc: compute does no I/O }
        rank:
          list-mode: strict
          files: ["${base-path}/internal/rank/**", "!$test"]
          allow: [cmp, iter, math, slices, sync/atomic] # It does no I/O, and imports nothing of ours.
        abtest:
          list-mode: strict
          files: ["${base-path}/internal/abtest/**", "!$test"]
          allow: [math, slices, gonum.org/v1/gonum/mathext] # It does no I/O, and imports nothing of ours.
        rule:
          list-mode: strict
          files: ["${base-path}/internal/rule/**", "!$test"]
          allow: # It does no I/O, and imports only property of ours.
            - $gostd
            - github.com/expr-lang/expr
            - github.com/go-json-experiment/json/jsontext
            - github.com/covisit/covisit/internal/property
          deny:
            - { pkg: os, desc: rule does no I/O }
            - { pkg: net, desc: rule does no I/O }
        live:
          list-mode: lax
          files: ["${base-path}/internal/live/**", "!$test"]
          allow: [github.com/covisit/covisit/compute, github.com/covisit/covisit/internal/rank]
          deny:
            - { pkg: github.com/covisit/covisit, desc: live is mathematics and builds on compute and rank alone }
            - { pkg: github.com/jackc/pgx, desc: live does no I/O }
            - { pkg: net/http, desc: live does no I/O }
        for-you-models:
          list-mode: lax
          files: ["${base-path}/internal/nextitem/**", "${base-path}/internal/purchases/**", "!$test"]
          allow:
            - github.com/covisit/covisit/compute
            - github.com/covisit/covisit/internal/checksummed
            - github.com/covisit/covisit/internal/contingency
            - github.com/covisit/covisit/internal/interruptible
            - github.com/covisit/covisit/internal/nextitem
            - github.com/covisit/covisit/internal/parallel
            - github.com/covisit/covisit/internal/splitmix
            - github.com/covisit/covisit/internal/rank
            - github.com/covisit/covisit/internal/usage
          deny:
            - { pkg: github.com/covisit/covisit, desc: these models are mathematics and know nothing of the service }
            - { pkg: github.com/jackc/pgx, desc: these models do no I/O }
            - { pkg: net/http, desc: these models do no I/O }
        words:
          list-mode: lax
          files: ["${base-path}/internal/tokenize/**", "${base-path}/internal/wordindex/**", "!$test"]
          allow:
            - github.com/covisit/covisit/compute
            - github.com/covisit/covisit/internal/contingency
            - github.com/covisit/covisit/internal/ids
            - github.com/covisit/covisit/internal/interruptible
            - github.com/covisit/covisit/internal/rank
            - github.com/covisit/covisit/internal/tokenize
            - github.com/covisit/covisit/internal/usage
          deny:
            - { pkg: github.com/covisit/covisit, desc: tokens and their index know nothing of the service }
            - { pkg: github.com/jackc/pgx, desc: tokens and their index do no I/O }
            - { pkg: net/http, desc: tokens and their index do no I/O }
        feedback:
          list-mode: strict
          files: ["${base-path}/internal/feedback/**", "${base-path}/internal/listid/**", "!$test"]
          allow: [$gostd, github.com/cespare/xxhash/v2, github.com/covisit/covisit/internal/listid]
          deny:
            - { pkg: os, desc: feedback does no I/O }
            - { pkg: net, desc: feedback does no I/O }
        format:
          list-mode: lax
          files: ["${base-path}/internal/format/**", "!$test"]
          allow:
            - github.com/covisit/covisit/internal/format
            - github.com/covisit/covisit/internal/panics
            - github.com/covisit/covisit/internal/property
            - github.com/covisit/covisit/internal/tempfile
            - github.com/covisit/covisit/internal/usage
          deny:
            - { pkg: github.com/covisit/covisit, desc: format turns bytes into records and knows nothing else }
        store:
          list-mode: lax
          files: ["${base-path}/store/**", "${base-path}/migrations/**", "!$test"]
          deny:
            - { pkg: github.com/covisit/covisit/service, desc: service calls store and not the reverse }
            - { pkg: github.com/covisit/covisit/internal/format, desc: only service passes records to store }
        below-adapters:
          list-mode: lax
          files: ["${base-path}/service/**", "${base-path}/store/**", "${base-path}/migrations/**", "!$test"]
          deny:
            - { pkg: github.com/covisit/covisit/api, desc: api calls service and not the reverse }
            - { pkg: github.com/covisit/covisit/client, desc: the client sits above the API }
            - { pkg: github.com/covisit/covisit/internal/adapter, desc: the adapters call service and not the reverse }
            - { pkg: github.com/covisit/covisit/internal/localpg, desc: cmd starts the embedded Postgres }
        service-shared:
          list-mode: lax
          files:
            - "${base-path}/service/internal/**"
            - "!${base-path}/service/internal/trials/**" # It stands above ratings.
            - "!$test"
          deny:
            - { pkg: github.com/covisit/covisit/service/internal/content, desc: only service.New joins the products }
            - { pkg: github.com/covisit/covisit/service/internal/events, desc: only service.New joins the products }
            - { pkg: github.com/covisit/covisit/service/internal/foryou, desc: only service.New joins the products }
            - { pkg: github.com/covisit/covisit/service/internal/inspect, desc: only service.New joins the products }
            - { pkg: github.com/covisit/covisit/service/internal/livelists, desc: only service.New joins the products }
            - { pkg: github.com/covisit/covisit/service/internal/ratings, desc: only service.New joins the products }
            - { pkg: github.com/covisit/covisit/service/internal/restaurants, desc: only service.New joins the products }
            - { pkg: github.com/covisit/covisit/service/internal/scenarios, desc: only service.New joins the products }
            - { pkg: github.com/covisit/covisit/service/internal/trials, desc: only service.New joins the products }
            - { pkg: github.com/covisit/covisit/service/internal/users, desc: only service.New joins the products }
            - { pkg: github.com/covisit/covisit/service/internal/words, desc: only service.New joins the products }
            - { pkg: github.com/jackc/pgx, desc: store holds the only SQL }
        adapters:
          list-mode: lax
          files:
            - "${base-path}/api/**"
            - "${base-path}/internal/adapter/**"
            - "!$test"
          deny:
            - { pkg: github.com/covisit/covisit/store, desc: reach the database through service }
            - { pkg: github.com/covisit/covisit/migrations, desc: reach the database through service }
            - { pkg: github.com/jackc/pgx, desc: store holds the only SQL }
    errcheck:
      exclude-functions:
        # A deferred rollback reports an error after every successful commit.
        - (github.com/jackc/pgx/v5.Tx).Rollback
    exhaustive:
      default-signifies-exhaustive: true
    gosec:
      excludes:
        - G104 # errcheck reports unchecked errors.
        - G115 # Narrow integers index most arrays here; sizes are checked where data comes in.
        - G304 # Opening the files that the operator names is the program's job.
        - G404 # Sampling and tests want seeded, repeatable random numbers.
    misspell:
      locale: US
      # Go's context package and the API differ on this word.
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        - float-compare # Counts held in floats are exact, and tests say so.
        - require-error # Independent error checks may use assert.

  exclusions:
    generated: strict
    presets:
      - std-error-handling # Close and Print errors; code that writes a file checks Close all the same.
    rules:
      # Tests call their own servers and programs, and their helpers take fixed arguments.
      - path: _test\.go
        linters: [bodyclose, gosec, noctx, unparam]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/covisit/covisit]
  exclusions:
    generated: strict

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
