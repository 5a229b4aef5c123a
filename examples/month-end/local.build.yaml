# Everything stays on one machine, in the worker's state folder.
spec_hash: sha256:7738ed7d13c13528a0e8bb6d559a4631e4ebfc408f6df6e2ae6b59b70cce75e5
target: host-plugin/claude-code

models:
  analyst: {provider: anthropic, model: claude-sonnet-4-5}
  grader: {provider: anthropic, model: claude-haiku-4-5}

bindings:
  actions:
    approved_periods: src/sources.py:approved_periods
    find_inputs: src/sources.py:find_inputs
    read_ledger: src/sources.py:read_ledger
    read_budget: src/sources.py:read_budget
    reconcile: src/reconciling.py:reconcile
    check_package: src/checking.py:check_package
  tools:
    publish_package: {function: "src/publishing.py:publish_package"}
  resources:
    calendar: {store: "sqlite:books.db", partition: calendar}
    ledgers: {store: "sqlite:books.db", partition: ledgers}
    budgets: {store: "sqlite:books.db", partition: budgets}
    last_published: {store: "sqlite:state.db", partition: published}
    run_state: {store: "sqlite:state.db", partition: runs}
  triggers:
    morning: {scheduler: builtin}
  isolation:
    environment: process
    evidence: The checker runs in a process of its own, and is given values but no resource or tool.
  reviewers:
    controller: {notify: console}

data_inventory:
  - component: State folder
    category: business_storage
    provider: the operator
    location: unknown
    data_classes: [ledgers, budgets, packages]
    retention: Kept until the operator erases it.
    resources: [calendar, ledgers, budgets, last_published, run_state]
  - component: Claude model
    category: inference
    provider: anthropic
    location: unknown
    data_classes: [the totals and transactions of accounts that missed their budget]
    retention: As the account's agreement with Anthropic says.
