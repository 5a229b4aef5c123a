spec_hash: sha256:fe7c0e35b3e429da9dde935394b786648fba79bb2f3ff0b26ba01926dcdcc993
target: openai-agents-sdk

models:
  judge: {provider: openai, model: gpt-6.1-terra}

bindings:
  actions:
    compare_words: src/judging.py:compare_words
    choose_review: src/judging.py:choose_review
    check_count: src/judging.py:check_count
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
    data_classes: [changes, claims and the passages that they cite]
    retention: As the account's agreement with OpenAI says. Under the method `rules`, nothing is sent.
