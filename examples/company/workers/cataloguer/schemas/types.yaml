$defs:
  Brief:
    title: Brief
    type: object
    required: [id, instructions, files, copy, feedback, options]
    properties:
      id: {type: string}
      instructions: {type: string}
      files: {type: array, items: {type: string}}
      copy: {type: string}
      feedback: {type: array, items: {type: string}}
      options:
        title: Options
        type: object
        required: [method]
        properties:
          method: {enum: [rules, model]}
  Source:
    title: Source
    type: object
    additionalProperties: false
    required: [path, text]
    properties:
      path: {type: string}
      text: {type: string}
  Layer:
    title: Layer
    type: object
    additionalProperties: false
    required: [file, missing, sources]
    properties:
      file: {type: string}
      missing: {type: array, items: {type: string}}
      sources:
        description: The spec comes first.
        type: array
        minItems: 1
        items: {$ref: "#/$defs/Source"}
  Dossier:
    title: Dossier
    type: object
    additionalProperties: false
    required: [instructions, feedback, layers]
    properties:
      instructions: {type: string}
      feedback: {type: array, items: {type: string}}
      layers: {type: array, items: {$ref: "#/$defs/Layer"}}
  Entry:
    title: Entry
    type: object
    additionalProperties: false
    required: [file, field, value, source, passage]
    properties:
      file: {type: string}
      field: {enum: [title, icon, blurb, about, tags, area, license, team, links, status]}
      value: {type: string, minLength: 1}
      source: {type: string}
      passage: {type: string, minLength: 1}
  Draft:
    title: Draft
    type: object
    additionalProperties: false
    required: [entries]
    properties:
      entries: {type: array, items: {$ref: "#/$defs/Entry"}}
  Drafts:
    title: Drafts
    type: object
    required: [dossier]
    properties:
      dossier: {$ref: "#/$defs/Dossier"}
      extracted: {$ref: "#/$defs/Draft"}
      drafted: {$ref: "#/$defs/Draft"}
  Claim:
    title: Claim
    type: object
    additionalProperties: false
    required: [text, file, passage]
    properties:
      text: {type: string}
      file: {type: string}
      passage: {type: string}
  Submission:
    title: Submission
    type: object
    additionalProperties: false
    required: [summary, edits, claims]
    properties:
      summary: {type: string}
      edits: {type: array, items: {$ref: "#/$defs/Source"}}
      claims: {type: array, items: {$ref: "#/$defs/Claim"}}
  Handed:
    title: Handed
    type: object
    required: [dossier, submission]
    properties:
      dossier: {$ref: "#/$defs/Dossier"}
      submission: {$ref: "#/$defs/Submission"}
  Verdict:
    title: Verdict
    type: object
    required: [passed, not_found]
    properties:
      passed: {type: boolean}
      not_found: {type: array, items: {$ref: "#/$defs/Claim"}}
