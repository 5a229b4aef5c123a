# The registrar's service runs on the same machine.
spec_hash: sha256:d2f4a0c6e900f1312f7c1324594b827a78e3b5ed500258cfc82092a6dfcbdde2
target: openai-agents-sdk
allow_preview: true

models:
  guide: {provider: openai, model: gpt-6.1-terra}

bindings:
  tools:
    ask_registrar: {worker: registrar, url: "http://127.0.0.1:8751", secrets: [registrar_token]}

secrets:
  registrar_token: env:REGISTRAR_TOKEN
