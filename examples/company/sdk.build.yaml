# The same company, on the OpenAI Agents SDK.
spec_hash: sha256:b0ca52da390fd0dfbd24ca0ba984de2313c50f0752f43f725e71c33b294af80a
roles:
  manager: {config: sdk, options: {method: model}}
  cataloguer: {config: sdk, options: {method: model}}
  fact-checker: {config: sdk, options: {method: model}}

bindings:
  reviewers:
    maintainers: {notify: console}
