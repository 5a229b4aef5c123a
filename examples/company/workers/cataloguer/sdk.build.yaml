spec_hash: sha256:ab2bb5d65f8562ec796c6b37abc81a8e653eeb982f8a5c2bfff1d3bbd2753682
target: openai-agents-sdk

models:
  writer: {provider: openai, model: gpt-6.1-terra}

bindings:
  actions:
    extract_entries: src/extracting.py:extract_entries
    write_manifests: src/writing.py:write_manifests
    check_passages: src/writing.py:check_passages
  tools:
    read_layers: {function: "src/reading.py:read_layers"}
  resources:
    run_state: {store: "sqlite:state.db", partition: runs}
  triggers:
    task: {endpoint: /tasks}
  isolation:
    environment: process
    evidence: The checker runs in a process of its own, and is given values but no resource or tool.

data_inventory:
  - component: State folder
    category: business_storage
    provider: the operator
    location: unknown
    data_classes: [briefs, files of the client's repository]
    retention: Kept until the operator erases it.
    resources: [run_state]
  - component: OpenAI model
    category: inference
    provider: openai
    location: unknown
    data_classes: [the task's specs and the code and documents beside them]
    retention: As the account's agreement with OpenAI says. Under the method `rules`, nothing is sent.
