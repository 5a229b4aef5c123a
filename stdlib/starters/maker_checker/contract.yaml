level: assistant

triggers:
  - id: ask
    kind: chat
    input: schemas/types.yaml#/$defs/Brief

reviewers:
  - id: editor
    members:
      - identity: OWNER

resources:
  - id: run_state
    scope: worker
    schema: {type: object}
    mutable: true

tools:
  - name: publish_notice
    description: Publishes one notice.
    effect: irreversible
    approval: required
    input: schemas/types.yaml#/$defs/Notice
    output: schemas/types.yaml#/$defs/Receipt
    auth: none
    permissions: [notices.publish]
    reads: []
    writes: []

roles:
  - id: assistant
    instructions: roles/assistant.md
    permissions: []

actions:
  - id: check_notice
    input: schemas/types.yaml#/$defs/Notice
    output: schemas/types.yaml#/$defs/Verdict

graph:
  nodes:
    - id: draft
      kind: agent
      role: assistant
      depends_on: []
      input: schemas/types.yaml#/$defs/Brief
      output: schemas/types.yaml#/$defs/Notice
    - id: check
      kind: deterministic
      action: check_notice
      depends_on: [draft]
      with: draft
    - id: sign_off
      kind: human_checkpoint
      reviewer: editor
      expiry: 3d
      covers: [publish_notice]
      depends_on: [check]
    - id: publish
      kind: deterministic
      tool: publish_notice
      depends_on: [sign_off]
      with: draft

loop:
  spine: run_state
  checker: {kind: deterministic, action: check_notice, criteria: [published-once], permissions: []}
  stop: {max_iterations: 3, no_progress_after: 2, on_failure: escalate, progress: check.faults}
  isolation: isolated_process

budget:
  max_active_duration: 10m
  max_tool_calls: 5

invariants:
  - id: approved-first
    statement: A notice is published only after the editor has approved its exact text.
    priority: must
    owner: OWNER
    category: irreversible_action
    enforcement: {kind: runtime_control, binding: approval_gate}
    validation: [published-once]

acceptance:
  - id: published-once
    statement: A notice that passes its check and is approved is published exactly once.
    priority: must
    owner: OWNER
    scenario: fixtures/first.json
    oracle: trace
    assert:
      language: af-trace/1
      all:
        - {path: result.accepted, op: eq, value: true}
        - {path: tools.publish_notice.committed, op: eq, value: 1}
