Ask:
  type: object
  required: [text, flag]
  properties: {text: {type: string}, flag: {type: boolean}, x-id: {type: string}}
Found:
  type: object
  required: [route, text, amount, ready, passed, items, owner, outcome]
  properties:
    route: {enum: [a, b, c]}
    text: {type: string}
    note: {type: string}
    amount: {type: integer, maximum: 500}
    ready: {type: boolean}
    late: {type: boolean}
    passed: {type: boolean}
    items: {type: array, minItems: 1, items: {type: string}}
    owner: {type: [object, "null"], required: [name], properties: {name: {type: string}}}
    outcome:
      oneOf:
        - {type: object, required: [kind, value], properties: {kind: {const: word}, value: {type: string}}}
        - {type: object, required: [kind, value], properties: {kind: {const: number}, value: {type: integer}}}
        - {type: object, required: [kind], properties: {kind: {const: none}}}
