# An application that drives OpenAI's models itself: SQLite, its own scheduler, no host.
spec_hash: sha256:8cbd009f6060f6383bc7856509c593b5f8d09d7493863aea704dbab93444871f
target: openai-agents-sdk
requirements: requirements.txt

models:
  adviser: {provider: openai, model: gpt-6.1-terra}
  grader: {provider: openai, model: gpt-6-luna}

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
    heartbeat: {scheduler: builtin}
  isolation:
    environment: process
    evidence: Bound code runs in processes of its own, and each node gets only its declared resources.
  reviewers:
    support-lead: {notify: console}

data_inventory:
  - component: State folder
    category: business_storage
    provider: example-academy
    location: unknown
    data_classes: [learners' addresses, questions and replies]
    retention: Kept until the operator deletes the folder.
    resources: [last_reply, run_state]
  - component: OpenAI model
    category: inference
    provider: openai
    location: unknown
    data_classes: [learners' questions, published passages]
    retention: As the account's agreement with OpenAI says.
