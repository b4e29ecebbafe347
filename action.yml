name: memshift lint
description: Reports slow and wrong uses of GPU memory in CUDA and HIP code

inputs:
  args:
    description: The arguments of `memshift lint`, quoted as for a shell
    default: .
  working-directory:
    description: The folder to run in
    default: .
  archive:
    description: >-
      The path or URL of memshift's .tar.gz. Without one, and with no memshift
      on PATH, the tool is built
    default: ''
  upload-sarif:
    description: >-
      Send the findings to code scanning, which needs the permission
      `security-events: write`. With `false` they become annotations
    default: 'true'
  category:
    description: Tells apart several programs of one repository in code scanning
    default: memshift

runs:
  using: composite
  steps:
    - id: find
      shell: bash
      env:
        MEMSHIFT_ARCHIVE: ${{ inputs.archive }}
      run: '"$GITHUB_ACTION_PATH/scripts/github-action" find'
    - id: cache
      if: steps.find.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.find.outputs.cache }}
        key: ${{ steps.find.outputs.key }}
    - if: steps.find.outputs.key != ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/github-action" build'
    # It is saved now, because findings fail the job.
    - if: steps.find.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.find.outputs.cache }}
        key: ${{ steps.find.outputs.key }}
    - id: lint
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        UPLOAD_SARIF: ${{ inputs.upload-sarif }}
      run: '"$GITHUB_ACTION_PATH/scripts/github-action" lint'
    - if: ${{ !cancelled() && steps.lint.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.lint.outputs.sarif }}
        category: ${{ inputs.category }}
