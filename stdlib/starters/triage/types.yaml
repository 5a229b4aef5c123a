$defs:
  Message:
    type: object
    additionalProperties: false
    required: [text]
    properties:
      text: {type: string, minLength: 1, maxLength: 5000}
  Sorted:
    type: object
    additionalProperties: false
    required: [route]
    properties:
      route: {enum: [question, complaint]}
