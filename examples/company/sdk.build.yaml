# The same company, on the OpenAI Agents SDK.
roles:
  manager: {config: sdk, options: {method: model}}
  cataloguer: {config: sdk, options: {method: model}}
  fact-checker: {config: sdk, options: {method: model}}

bindings:
  reviewers:
    maintainers: {notify: console}
