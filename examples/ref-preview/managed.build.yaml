# The guide works in sessions of Claude Managed Agents. The registrar's service runs beside this worker.
spec_hash: sha256:d2f4a0c6e900f1312f7c1324594b827a78e3b5ed500258cfc82092a6dfcbdde2
target: claude-managed-agents
allow_preview: true

models:
  guide: {provider: anthropic, model: claude-sonnet-4-5}

bindings:
  tools:
    ask_registrar: {worker: registrar, url: "http://127.0.0.1:8751", secrets: [registrar_token]}

secrets:
  registrar_token: env:REGISTRAR_TOKEN
