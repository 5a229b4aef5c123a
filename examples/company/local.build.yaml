# Deterministic employees: no model is asked, and nothing leaves the machine.
roles:
  manager: {config: local, options: {method: rules}}
  cataloguer: {config: local, options: {method: rules}}
  fact-checker: {config: local, options: {method: rules}}

bindings:
  reviewers:
    maintainers: {notify: console}
