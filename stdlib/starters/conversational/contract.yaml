level: assistant

triggers:
  - id: ask
    kind: chat
    input: schemas/types.yaml#/$defs/Question

tools:
  - name: search_notes
    description: Finds the notes that match a question.
    effect: read
    approval: none
    input: schemas/types.yaml#/$defs/Question
    output: schemas/types.yaml#/$defs/Notes
    auth: none
    permissions: [notes.read]
    reads: []
    writes: []

roles:
  - id: assistant
    instructions: roles/assistant.md
    permissions: [notes.read]

budget:
  max_active_duration: 5m
  max_tool_calls: 10

invariants:
  - id: only-reads
    statement: The assistant reads its notes, and changes nothing.
    priority: must
    owner: OWNER
    enforcement: {kind: runtime_control, binding: tool_allowlist}
    validation: [looks-it-up]

acceptance:
  - id: looks-it-up
    statement: A question is answered after a search of the notes.
    priority: must
    owner: OWNER
    scenario: fixtures/first.json
    oracle: trace
    assert:
      language: af-trace/1
      all:
        - {path: status, op: eq, value: completed}
        - {path: tools.search_notes.committed, op: gte, value: 1}
