$defs:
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
  Course:
    type: object
    additionalProperties: false
    required: [course]
    properties:
      course: {type: string, minLength: 1, maxLength: 100}
  Seats:
    type: object
    additionalProperties: false
    required: [free]
    properties:
      free: {type: integer, minimum: 0}
  Register:
    type: object
    additionalProperties: {type: integer, minimum: 0}
