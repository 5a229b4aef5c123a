$defs:
  Question:
    type: object
    additionalProperties: false
    required: [question]
    properties:
      question: {type: string, minLength: 1, maxLength: 2000}
  Notes:
    type: object
    additionalProperties: false
    required: [notes]
    properties:
      notes: {type: array, items: {type: string}}
