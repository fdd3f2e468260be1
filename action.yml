name: evalstats
description: Score a suite of evals against its baseline, and report on the job and the pull request.
branding:
  icon: bar-chart-2
  color: blue

inputs:
  suite:
    description: The suite's file.
    default: evals.yaml
  baseline:
    description: The folder of the baseline to compare with.
  save:
    description: The folder in which to store this run as the baseline, if it passes.
  history:
    description: The folder of the history to add this run to.
  name:
    description: Tells this suite's comment and artifact from those of any other.
    default: evals
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  explorer:
    description: Whether to write and upload the explorer. It holds whole rows, which any reader of the repository can download.
    default: "false"
  retention-days:
    description: How many days to keep the artifact.
    default: "7"
  extras:
    description: The extras to install, such as parquet,math.
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}

outputs:
  reports:
    description: The folder with comment.md, report.json and junit.xml, and explorer.html if that was asked for.
    value: ${{ steps.run.outputs.reports }}

# Every value reaches a script as an environment variable, so none can become a part of its text.
runs:
  using: composite
  steps:
    # upload-artifact would go on after a period that it can't read, and keep the rows for the longest one.
    - name: Check the inputs
      shell: bash
      env:
        EXPLORER: ${{ inputs.explorer }}
        DAYS: ${{ inputs.retention-days }}
      run: |
        if [[ ! $EXPLORER =~ ^(true|false)?$ ]]; then
          echo "::error::The input explorer must be true or false."
          exit 2
        fi
        if [[ ! $DAYS =~ ^[1-9][0-9]*$ ]]; then
          echo "::error::The input retention-days must be a whole number of days, such as 7."
          exit 2
        fi

    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install evalstats
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/evalstats.XXXXXX")
        # Where the tool cache isn't at GitHub's own path, this Python can't find its library unaided.
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$home/venv"
        "$home/venv/bin/pip" install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
        # Later steps get the command, and keep their own Python and library path.
        printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' \
          "$LD_LIBRARY_PATH" "$home/venv/bin/evalstats" > "$home/evalstats"
        chmod +x "$home/evalstats"
        echo "$home" >> "$GITHUB_PATH"

    - name: Run the suite
      id: run
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        BASELINE: ${{ inputs.baseline }}
        SAVE: ${{ inputs.save }}
        HISTORY: ${{ inputs.history }}
        EXPLORER: ${{ inputs.explorer }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/reports.XXXXXX")
        outputs=(-o "$reports/comment.md" -o "$reports/report.json" -o "$reports/junit.xml")
        if [ "$EXPLORER" = true ]; then
          outputs+=(--explore "$reports/explorer.html")
        fi
        status=0
        # A line of a model's text must not pass for a command to the runner.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        evalstats run ${BASELINE:+"--baseline=$BASELINE"} ${SAVE:+"--save=$SAVE"} ${HISTORY:+"--history=$HISTORY"} \
          "${outputs[@]}" -- "$SUITE" 2>&1 || status=$?
        echo "::$resume::"
        test -f "$reports/comment.md" || echo "The evals did not run; see the job's log." > "$reports/comment.md"
        printf 'reports=%s\nstatus=%s\n' "$reports" "$status" >> "$GITHUB_OUTPUT"

    - id: upload
      uses: actions/upload-artifact@v7
      continue-on-error: true
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.run.outputs.reports }}
        retention-days: ${{ inputs.retention-days }}
        overwrite: true

    - name: Write the summary
      shell: bash
      env:
        REPORTS: ${{ steps.run.outputs.reports }}
        ARTIFACT: ${{ steps.upload.outputs.artifact-url }}
      run: |
        if [ -z "$ARTIFACT" ]; then
          echo "::warning::The reports were not uploaded. The log of the upload says why."
        elif [ -f "$REPORTS/explorer.html" ]; then
          printf '\n[Download every row](%s), and open explorer.html.\n' "$ARTIFACT" >> "$REPORTS/comment.md"
        fi
        cat "$REPORTS/comment.md" >> "$GITHUB_STEP_SUMMARY"

    - name: Keep the comment up to date
      if: inputs.comment == 'true' && github.event.pull_request.number
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        GH_REPO: ${{ github.repository }}
        NUMBER: ${{ github.event.pull_request.number }}
        MARK: "<!-- evalstats: ${{ inputs.name }} -->"
        REPORTS: ${{ steps.run.outputs.reports }}
      run: |
        body=$(mktemp "$RUNNER_TEMP/comment.XXXXXX")
        printf '%s\n\n' "$MARK" | cat - "$REPORTS/comment.md" > "$body"
        post() {
          ours='[.comments[] | select(.viewerDidAuthor and (.body | startswith(env.MARK)))][0].url // ""'
          url=$(gh pr view "$NUMBER" --json comments --jq "$ours") || return
          if [ -n "$url" ]; then
            gh api --silent --method PATCH "repos/$GH_REPO/issues/comments/${url##*-}" --field "body=@$body"
          else
            gh pr comment "$NUMBER" --body-file "$body"
          fi
        }
        post || echo "::warning::No comment was written. It takes the gh command, and pull-requests: write, which a fork's token lacks."

    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.run.outputs.status }}
      run: exit "$STATUS"
