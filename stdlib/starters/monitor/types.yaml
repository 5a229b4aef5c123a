$defs:
  Reading:
    type: object
    additionalProperties: false
    required: [percent_full]
    properties:
      percent_full: {type: integer, minimum: 0, maximum: 100}
  Assessment:
    type: object
    additionalProperties: false
    required: [is_urgent, note]
    properties:
      is_urgent: {type: boolean}
      note: {type: string, minLength: 1, maxLength: 500}
  Submission:
    type: object
    additionalProperties: false
    required: [reading, assessment]
    properties:
      reading: {$ref: "#/$defs/Reading"}
      assessment: {$ref: "#/$defs/Assessment"}
  Verdict:
    type: object
    additionalProperties: false
    required: [passed]
    properties:
      passed: {type: boolean}
