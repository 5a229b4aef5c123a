$defs:
  Question:
    type: object
    additionalProperties: false
    required: [question]
    properties:
      question: {type: string, minLength: 1, maxLength: 2000}
  Request:
    type: object
    additionalProperties: false
    required: [id, text]
    properties:
      id: {type: string, minLength: 1, maxLength: 64, description: A new random id for each request.}
      text: {type: string, minLength: 1, maxLength: 2000}
  Answer:
    type: object
    additionalProperties: false
    required: [text]
    properties:
      text: {type: string}
