version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - funlen
    - gocritic
    - importas
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions: ["(*github.com/taut-search/taut/engine.Engine).Abandon"] # as Close is
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^engine\.Engine\.(Acquire|Get)$
          msg: a request reads a shard through coordinate.Open, which restricts the reader
        - pattern: \.Leaf\.(Segment|Deletes)$
          msg: dsl reads segments only through the engine
    importas:
      alias:
        - { pkg: github.com/taut-search/taut/engine/aggs, alias: engineaggs }
    funlen:
      lines: 70
      statements: 50
    misspell:
      ignore-rules: [analyses]
    depguard:
      # Imports run downward: cmd, server, cluster, dsl, then engine and compat.
      rules:
        engine:
          files: ["${base-path}/engine/**"]
          deny:
            - { pkg: github.com/taut-search/taut/compat, desc: the engine imports nothing else of the project }
            - { pkg: github.com/taut-search/taut/dsl, desc: the engine imports nothing else of the project }
        compat:
          files: ["${base-path}/compat/**"]
          deny:
            - { pkg: github.com/taut-search/taut/engine, desc: compat imports nothing else of the project }
            - { pkg: github.com/taut-search/taut/dsl, desc: compat imports nothing else of the project }
        dsl:
          files: ["${base-path}/dsl/**"]
          deny:
            - { pkg: github.com/taut-search/taut/engine/segment, desc: dsl parses and compiles; the engine reads segments }
            - { pkg: github.com/taut-search/taut/engine/buffer, desc: dsl parses and compiles; the engine builds segments }
        below-cluster:
          files: ["${base-path}/engine/**", "${base-path}/compat/**", "${base-path}/dsl/**"]
          deny:
            - { pkg: github.com/taut-search/taut/cluster, desc: imports run downward }
        below-server:
          files: ["${base-path}/engine/**", "${base-path}/compat/**", "${base-path}/dsl/**", "${base-path}/cluster/**"]
          deny:
            - { pkg: github.com/taut-search/taut/server, desc: imports run downward }
            - { pkg: github.com/valyala/fasthttp, desc: only the server speaks HTTP }
        below-cmd:
          files: ["!${base-path}/cmd/**", "!${base-path}/integration/**"]
          deny:
            - { pkg: github.com/taut-search/taut/cmd, desc: imports run downward }
            - { pkg: github.com/taut-search/taut/integration, desc: imports run downward }
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [funlen]
      # Only the engine, tests and coordinate.Open itself see an unrestricted reader.
      - path: (^engine/|_test\.go$|^cluster/coordinate/open\.go$)
        linters: [forbidigo]
      - path-except: ^dsl/
        linters: [forbidigo]
        text: dsl reads segments
      # Methods that fill an interface are documented at the interface.
      - linters: [revive]
        text: "exported method .* should have comment"

formatters:
  enable: [gofmt]
