# A routine in Anthropic's cloud carries the heartbeat. The worker runs at its own service.
spec_hash: sha256:8cbd009f6060f6383bc7856509c593b5f8d09d7493863aea704dbab93444871f
target: host-plugin/claude-code
allow_preview: true
service_url: https://ref-core.example.org/mcp
requirements: requirements.txt

models:
  adviser: {provider: anthropic, model: claude-sonnet-4-5}
  grader: {provider: anthropic, model: claude-haiku-4-5}

bindings:
  actions:
    pending_cases: src/support.py:pending_cases
    read_facts: src/support.py:read_facts
    read_policy: src/support.py:read_policy
    check_draft: src/support.py:check_draft
    address_reply: src/support.py:address_reply
  tools:
    search_courses: {function: "src/support.py:read_facts"}
    send_reply: {function: "src/destination.py:send_reply"}
  resources:
    cases: {store: "file:data/cases.json"}
    course_facts: {store: "file:data/course-facts.json"}
    admissions_policy: {store: "file:data/admissions-policy.json"}
    last_reply: {store: "sqlite:support.db", partition: replies}
    run_state: {store: "sqlite:support.db", partition: runs}
  triggers:
    heartbeat:
      scheduler: claude-code-routines
      capacity:
        runs_per_day: 100
        shared_demand: 10
        retry_allowance: 5
        overage: skip
        evidence: An example. Put the figures of your own account here.
  isolation:
    environment: process
    evidence: The worker is a process apart from the host, and gives each node only its declared resources.
  reviewers:
    support-lead: {notify: console}

data_inventory:
  - component: The service's state folder
    category: business_storage
    provider: example-academy
    location: unknown
    data_classes: [learners' addresses, questions and replies]
    retention: Kept until the operator deletes the folder.
    resources: [last_reply, run_state]
  - component: Claude model
    category: inference
    provider: anthropic
    location: unknown
    data_classes: [learners' questions, published passages]
    retention: As the account's agreement with Anthropic says.
  - component: Routine runs
    category: session_records
    provider: anthropic
    location: unknown
    data_classes: [learners' addresses and questions, published passages, drafts]
    retention: As the account's agreement with Anthropic says.
