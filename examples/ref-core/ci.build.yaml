# The heartbeat runs on GitHub Actions, which keeps no files, so state is in PostgreSQL.
spec_hash: sha256:8cbd009f6060f6383bc7856509c593b5f8d09d7493863aea704dbab93444871f
target: host-plugin/claude-code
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
    last_reply: {store: "secret:database", partition: replies}
    run_state: {store: "secret:database", partition: runs}
  triggers:
    heartbeat: {scheduler: github-actions}
  isolation:
    environment: process
    evidence: The worker is a process apart from the host, and gives each node only its declared resources.
  reviewers:
    support-lead: {notify: console}

secrets:
  database: env:REF_CORE_DATABASE_URL

data_inventory:
  - component: PostgreSQL database
    category: business_storage
    provider: example-academy
    location: unknown
    data_classes: [learners' addresses, questions and replies]
    retention: Kept until the operator drops the database.
    resources: [last_reply, run_state]
  - component: GitHub Actions runner
    category: execution
    provider: github
    location: unknown
    data_classes: [learners' addresses, questions and replies]
    retention: The runner is discarded after each job.
  - component: Claude model
    category: inference
    provider: anthropic
    location: unknown
    data_classes: [learners' questions, published passages]
    retention: As the account's agreement with Anthropic says.
