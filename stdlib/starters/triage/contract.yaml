level: assistant

triggers:
  - id: ask
    kind: chat
    input: schemas/types.yaml#/$defs/Message

roles:
  - id: assistant
    instructions: roles/assistant.md
    permissions: []

actions:
  - id: refer_to_person
    input: schemas/types.yaml#/$defs/Message
    output: schemas/types.yaml#/$defs/Message

graph:
  nodes:
    - id: sort
      kind: agent
      role: assistant
      depends_on: []
      input: schemas/types.yaml#/$defs/Message
      output: schemas/types.yaml#/$defs/Sorted
    - id: answer
      kind: agent
      role: assistant
      depends_on: [sort]
      when: {path: sort.route, in: [question]}
      with: trigger
      input: schemas/types.yaml#/$defs/Message
      output: schemas/types.yaml#/$defs/Message
    - id: refer
      kind: deterministic
      action: refer_to_person
      depends_on: [sort]
      when: {path: sort.route, in: [complaint]}
      with: trigger
  result:
    route: sort.route
    answer: answer.text
    referral: refer.text

budget:
  max_active_duration: 5m

invariants:
  - id: people-take-complaints
    statement: A message that is sorted as a complaint is referred to a person, and not answered.
    priority: must
    owner: OWNER
    enforcement: {kind: code, binding: refer_to_person}
    validation: [refers-a-complaint]

acceptance:
  - id: refers-a-complaint
    statement: A complaint gets a referral and no answer.
    priority: must
    owner: OWNER
    scenario: fixtures/first.json
    oracle: trace
    assert:
      language: af-trace/1
      all:
        - {path: nodes.answer.status, op: eq, value: skipped}
        - {path: result.referral, op: contains, value: person}
