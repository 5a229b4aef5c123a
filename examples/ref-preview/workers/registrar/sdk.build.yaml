spec_hash: sha256:ee6573dc3c08740b7fac31e53f0ca3b6bc90f48d2a3838e0c7aadef92420c2b1
target: openai-agents-sdk

models:
  clerk: {provider: openai, model: gpt-6-luna}

bindings:
  tools:
    count_seats: {function: "src/seats.py:count_seats"}
    book_seat: {function: "src/seats.py:book_seat"}
  resources:
    register: {store: "sqlite:register.db"}
  triggers:
    request: {endpoint: /requests}
