$defs:
  Claim:
    title: Claim
    type: object
    required: [text, file, passage, context]
    properties:
      text: {type: string}
      file: {type: string}
      passage: {type: string}
      context: {type: string}
  Change:
    title: Change
    type: object
    required: [path, diff]
    properties:
      path: {type: string}
      diff: {type: string}
  Brief:
    title: Brief
    type: object
    required: [id, instructions, changes, claims, options]
    properties:
      id: {type: string}
      instructions: {type: string}
      changes: {type: array, items: {$ref: "#/$defs/Change"}}
      claims: {type: array, items: {$ref: "#/$defs/Claim"}}
      options:
        title: Options
        type: object
        required: [method]
        properties:
          method: {enum: [rules, model]}
  Verdict:
    title: Verdict
    type: object
    additionalProperties: false
    required: [supported, reason]
    properties:
      supported: {type: boolean}
      reason: {type: string}
  Review:
    title: Review
    type: object
    additionalProperties: false
    required: [verdicts, objection]
    properties:
      verdicts: {type: array, items: {$ref: "#/$defs/Verdict"}}
      objection: {type: [string, "null"]}
  Reviews:
    title: Reviews
    type: object
    properties:
      compared: {$ref: "#/$defs/Review"}
      weighed: {$ref: "#/$defs/Review"}
  Handed:
    title: Handed
    type: object
    required: [brief, review]
    properties:
      brief: {$ref: "#/$defs/Brief"}
      review: {$ref: "#/$defs/Review"}
  Count:
    title: Count
    type: object
    required: [passed, verdicts_needed]
    properties:
      passed: {type: boolean}
      verdicts_needed: {type: integer}
