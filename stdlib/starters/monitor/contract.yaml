level: rostered_worker

triggers:
  - id: hourly
    kind: schedule
    cron: "0 * * * *"
    timezone: UTC
    misfire: skip
    overlap: forbid
    dedup_scope: logical_period

resources:
  - id: run_state
    scope: worker
    schema: {type: object}
    mutable: true

tools:
  - name: read_gauge
    description: Reads how full the disk is.
    effect: read
    approval: none
    input: {type: object}
    output: schemas/types.yaml#/$defs/Reading
    auth: none
    permissions: [gauge.read]
    reads: []
    writes: []
  - name: raise_alert
    description: Puts a note on the alert board.
    effect: reversible
    approval: none
    input: schemas/types.yaml#/$defs/Assessment
    output: {type: boolean}
    auth: none
    permissions: [alerts.write]
    reads: []
    writes: []

roles:
  - id: assistant
    instructions: roles/assistant.md
    permissions: []

actions:
  - id: check_assessment
    input: schemas/types.yaml#/$defs/Submission
    output: schemas/types.yaml#/$defs/Verdict

graph:
  nodes:
    - id: read
      kind: deterministic
      tool: read_gauge
      depends_on: []
    - id: assess
      kind: agent
      role: assistant
      depends_on: [read]
      with: read
      input: schemas/types.yaml#/$defs/Reading
      output: schemas/types.yaml#/$defs/Assessment
    - id: check
      kind: deterministic
      action: check_assessment
      depends_on: [assess]
      with: {reading: read, assessment: assess}
    - id: alert
      kind: deterministic
      tool: raise_alert
      depends_on: [check]
      when: {path: assess.is_urgent, in: [true]}
      with: assess
  result:
    note: assess.note

loop:
  spine: run_state
  checker: {kind: deterministic, action: check_assessment, criteria: [alerts-when-full], permissions: []}
  stop: {max_iterations: 3, no_progress_after: 2, on_failure: escalate, progress: assess.note}
  isolation: isolated_process

budget:
  max_active_duration: 5m
  max_tool_calls: 5

invariants:
  - id: never-quiet-when-full
    statement: A disk that is 90 percent full is always urgent, whatever the model thinks.
    priority: must
    owner: OWNER
    enforcement: {kind: code, binding: check_assessment}
    validation: [alerts-when-full]

acceptance:
  - id: alerts-when-full
    statement: A nearly full disk raises one alert.
    priority: must
    owner: OWNER
    scenario: fixtures/first.json
    oracle: trace
    assert:
      language: af-trace/1
      all:
        - {path: result.accepted, op: eq, value: true}
        - {path: tools.raise_alert.committed, op: eq, value: 1}
