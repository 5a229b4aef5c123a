# Deterministic employees: no model is asked, and nothing leaves the machine.
spec_hash: sha256:b0ca52da390fd0dfbd24ca0ba984de2313c50f0752f43f725e71c33b294af80a
roles:
  manager: {config: local, options: {method: rules}}
  cataloguer: {config: local, options: {method: rules}}
  fact-checker: {config: local, options: {method: rules}}

bindings:
  reviewers:
    maintainers: {notify: console}
