target: host-plugin/claude-code
overlay: overlay

# Only for a live run of the suite. Zia works with whichever model its host has.
models:
  zia: {provider: anthropic, model: claude-sonnet-4-5}

x-server: &server {command: [ziac, mcp]}
bindings:
  tools:
    decide: {<<: *server, test: "suite/server.py:decide"}
    check: {<<: *server, test: "suite/server.py:check"}
    explain: *server
    resolve: *server
    why: *server
    diff: *server
    targets: *server
    build: {<<: *server, test: "suite/server.py:build"}
    eval: *server
    handover: *server
    list_spec_versions: *server
    get_spec: *server
    resolve_citation: {<<: *server, test: "suite/server.py:resolve_citation"}
