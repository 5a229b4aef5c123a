# A ChatGPT Work plugin that reaches the service, and whose scheduled task carries the heartbeat.
spec_hash: sha256:8cbd009f6060f6383bc7856509c593b5f8d09d7493863aea704dbab93444871f
target: host-plugin/chatgpt-work
allow_preview: true
service_url: https://ref-core.example.org/mcp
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
    heartbeat: {scheduler: host}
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
  - component: OpenAI model
    category: inference
    provider: openai
    location: unknown
    data_classes: [learners' questions, published passages]
    retention: As the account's agreement with OpenAI says.
  - component: ChatGPT conversations
    category: session_records
    provider: openai
    location: unknown
    data_classes: [learners' addresses, questions and replies]
    retention: As the workspace's settings say.
