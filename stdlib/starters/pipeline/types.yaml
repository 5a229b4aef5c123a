$defs:
  Document:
    type: object
    additionalProperties: false
    required: [text]
    properties:
      text: {type: string, minLength: 1, maxLength: 20000}
  Summary:
    type: object
    additionalProperties: false
    required: [summary]
    properties:
      summary: {type: string, minLength: 1, maxLength: 500}
