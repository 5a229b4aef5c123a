name: ziac check
description: Runs every gate on a repository's specs, and annotates a pull request with each fault.
inputs:
  path:
    description: The folder to check.
    default: .
  locked:
    description: With `true`, a stale lock or a missing approval is a fault too.
    default: "true"
runs:
  using: composite
  steps:
    - id: source
      name: Name this revision of ziac
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "digest=$(find . -type f -not -path './target/*' | sort | git hash-object --stdin-paths | git hash-object --stdin)" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/ziac
        key: ziac-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - name: Build ziac
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path compiler/cli --root "$RUNNER_TEMP/ziac"
    - name: Check
      shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        LOCKED: ${{ inputs.locked }}
      run: |
        flags=(--format github)
        [ "$LOCKED" = false ] || flags+=(--locked)
        "$RUNNER_TEMP/ziac/bin/ziac" check "${flags[@]}" -- "$FOLDER"
