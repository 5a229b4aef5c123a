# The same company, with Claude Code doing the writing and the judging.
roles:
  manager: {config: local, options: {method: model}}
  cataloguer: {config: local, options: {method: model}}
  fact-checker: {config: local, options: {method: model}}

bindings:
  reviewers:
    maintainers: {notify: console}
