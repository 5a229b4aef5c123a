level: assistant

triggers:
  - id: ask
    kind: chat
    input: schemas/types.yaml#/$defs/Document

roles:
  - id: assistant
    instructions: roles/assistant.md
    permissions: []

actions:
  - id: mask_numbers
    input: schemas/types.yaml#/$defs/Document
    output: schemas/types.yaml#/$defs/Document

graph:
  nodes:
    - id: mask
      kind: deterministic
      action: mask_numbers
      depends_on: []
    - id: summarize
      kind: agent
      role: assistant
      depends_on: [mask]
      with: mask
      input: schemas/types.yaml#/$defs/Document
      output: schemas/types.yaml#/$defs/Summary
  result:
    seen: mask.text
    summary: summarize.summary

budget:
  max_active_duration: 5m

invariants:
  - id: no-long-numbers
    statement: A number of six digits or more is masked before the summary is written.
    priority: must
    owner: OWNER
    enforcement: {kind: code, binding: mask_numbers}
    validation: [masks-first]

acceptance:
  - id: masks-first
    statement: An account number is masked, and the text is summarized.
    priority: must
    owner: OWNER
    scenario: fixtures/first.json
    oracle: trace
    assert:
      language: af-trace/1
      all:
        - {path: status, op: eq, value: completed}
        - {path: result.seen, op: contains, value: "account ********."}
