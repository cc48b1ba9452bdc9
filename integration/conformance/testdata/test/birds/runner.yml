setup:
  - do:
      bulk:
        index: birds
        refresh: true
        body:
          - create: {_id: "a/b c"}
          - {name: wren, wing.span: 0.15, seen: 2020-01-02, ring: 9007199254740993, sings: no}
          - '{"create":{"_id":"2"}}'
          - '{"name":"kite"}'
  - is_false: errors
---
passes with every assertion:
  - {do: {get: {index: birds, id: "a/b c"}}}
  - match: {_source.seen: "2020-01-02", _source.sings: "no", _version: 1.0}
  - close_to: {_source.wing\.span: {value: 0.1, error: 0.06}}
  - gt: {_source.ring: 9007199254740992}
  - length: {_source: 5}
  - not_exists: _source.weight
  - set: {_source.name: name}
  - do: {search: {index: [birds], body: {query: {match: {name: $name}}}}}
  - contains: {hits.hits: {_id: a/b c}}
  - match: {hits.hits.0._source.name: "${name}"}
---
passes with patterns and HEAD:
  - do: {cat.count: {h: count, v: true}}
  - match:
      $body: |
        /^ count \n  # the header
           \s+ 2 \n $/
  - do: {exists: {index: birds, id: 3}}
  - is_false: ""
---
passes with errors that it expects:
  - do: {catch: missing, get: {index: birds, id: 3}}
  - do: {get: {index: birds, id: 3, ignore: 404}}
  - do: {catch: '/type=index_not_found_exception, reason=no such index \[fish\]/', search: {index: fish}}
---
fails on a near number: [{do: {get: {index: birds, id: "a/b c"}}}, {match: {_source.ring: 9007199254740992}}]
---
fails on text for a number: [{do: {get: {index: birds, id: "a/b c"}}}, {match: {_version: "1"}}]
---
fails on a pattern: [{do: {get: {index: birds, id: "a/b c"}}}, {match: {_source.name: /^kite/}}]
---
fails on an absent value: [{do: {get: {index: birds, id: "a/b c"}}}, {is_true: _source.weight}]
---
fails on an unknown step: [{do: {get: {index: birds, id: "a/b c"}}}, {resembles: {found: true}}]
---
fails on an error: [{do: {search: {index: fish}}}]
---
fails on another error: [{do: {catch: request, search: {index: fish}}}]
---
fails on no error: [{do: {catch: /./, search: {}}}]
---
fails on an unknown endpoint: [{do: {fly: {}}}]
