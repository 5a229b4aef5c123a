target: host-plugin/claude-code
models: {clerk: {provider: anthropic, model: large}}
secrets: {shop_key: "env:SHOP_KEY"}
data_inventory:
  - {component: log server, category: logs, provider: shop, location: se, evidence: The contract., verified: 2026-12-01,
     data_classes: [claims], retention: 30 days}
bindings:
  actions: {audit: "desk.py:audit"}
  tools:
    find_order: {function: "desk.py:find_order"}
    refund: {url: "https://pay.example.org/refund", secrets: [shop_key]}
  resources:
    orders: {store: "file:orders.json"}
    ledger: {store: "sqlite:ledger.db"}
    notes: {store: "sqlite:notes.db"}
    runs: {store: "sqlite:runs.db"}
  triggers:
    claim: {endpoint: /claims}
    nightly: {scheduler: builtin}
  isolation: {environment: process, evidence: One process a run.}
  reviewers: {manager: {notify: console}}
