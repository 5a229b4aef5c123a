# A fault can be in any file that a spec names, or in a layer below the one that changed, so each hook takes the whole tree.
- id: ziac-check
  name: ziac check
  entry: ziac check
  language: python
  pass_filenames: false
  always_run: true
- id: ziac-fmt
  name: ziac fmt
  entry: ziac fmt
  language: python
  pass_filenames: false
  files: (\.spec\.md|\.build\.yaml)$
