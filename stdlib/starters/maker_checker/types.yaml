$defs:
  Brief:
    type: object
    additionalProperties: false
    required: [topic]
    properties:
      topic: {type: string, minLength: 1, maxLength: 2000}
  Notice:
    type: object
    additionalProperties: false
    required: [text]
    properties:
      text: {type: string, minLength: 1, maxLength: 1000}
  Verdict:
    type: object
    additionalProperties: false
    required: [passed, faults]
    properties:
      passed: {type: boolean}
      faults: {type: array, items: {type: string}}
  Receipt:
    type: object
    additionalProperties: false
    required: [id]
    properties:
      id: {type: string}
