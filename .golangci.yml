version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
  settings:
    depguard:
      rules:
        vocabulary:
          files: ["**/internal/ci/*.go", "!$test"]
          deny:
            - {pkg: github.com/flakeline/flakeline, desc: everything imports the vocabulary}
        decisions:
          files:
            - "**/internal/{report,cluster,verdict,triage,release,bot,text}/**"
            - "**/internal/notify/news/**"
            - "!$test"
          deny:
            - {pkg: github.com/jackc/pgx, desc: a decision takes values}
            - {pkg: database/sql, desc: a decision takes values}
            - {pkg: net/http, desc: a decision takes values}
            - {pkg: github.com/flakeline/flakeline/internal/store, desc: a decision takes values}
            - {pkg: github.com/flakeline/flakeline/internal/source, desc: a decision takes values}
            - {pkg: github.com/flakeline/flakeline/internal/pipeline, desc: the pipeline calls the decisions}
            - {pkg: github.com/flakeline/flakeline/internal/query, desc: a decision takes values}
        store:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - {pkg: github.com/flakeline/flakeline/internal/source, desc: the values that both need are in ci/sourcestate}
            - {pkg: github.com/flakeline/flakeline/internal/query, desc: query calls the store}
            - {pkg: github.com/flakeline/flakeline/internal/pipeline, desc: the pipeline calls the store}
            - {pkg: github.com/hashicorp/golang-lru, desc: read caches belong to query}
        sql:
          files: ["**/internal/{query,api,mcp}/**", "**/web/*.go", "!$test"]
          deny:
            - {pkg: github.com/jackc/pgx, desc: SQL belongs to the store}
        query:
          files: ["**/internal/query/**", "!$test"]
          deny:
            - {pkg: github.com/flakeline/flakeline/internal/pipeline, desc: the pipeline calls query}
            - {pkg: github.com/flakeline/flakeline/internal/api, desc: the API calls query}
        api:
          files: ["**/internal/api/**", "!$test"]
          deny:
            - {pkg: github.com/flakeline/flakeline/web, desc: what both need belongs to query}
        web:
          files: ["**/web/*.go", "!$test"]
          deny:
            - {pkg: github.com/flakeline/flakeline/internal/api, desc: what both need belongs to query}
        mcp:
          files: ["**/internal/mcp/**", "!$test"]
          deny:
            - {pkg: github.com/flakeline/flakeline/internal/api, desc: what both need belongs to query}
            - {pkg: github.com/flakeline/flakeline/web, desc: what both need belongs to query}
            - {pkg: github.com/flakeline/flakeline/internal/pipeline, desc: its tools only read}
        sources:
          files: ["**/internal/source/**", "!$test"]
          deny:
            - {pkg: github.com/flakeline/flakeline/internal/store, desc: a source is given a Memory and a SaveFunc}
            - {pkg: github.com/flakeline/flakeline/internal/pipeline, desc: the pipeline calls the sources}
        source-kinds:
          files: ["$all", "!$test", "!**/internal/source/location/*.go"]
          deny:
            - {pkg: github.com/flakeline/flakeline/internal/source/actions, desc: open it through source/location}
            - {pkg: github.com/flakeline/flakeline/internal/source/gcs, desc: open it through source/location}
        testkit:
          files: ["$all", "!$test", "!**/internal/testkit/**"]
          deny:
            - {pkg: github.com/flakeline/flakeline/internal/testkit, desc: it is for tests}
  exclusions:
    presets:
      # Closing a reader and printing to a terminal have no failure that we could act on.
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
