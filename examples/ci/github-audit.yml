# Audits the files that a pull request changes, for at most two dollars. It comments on the pull request, sends the
# findings to code scanning, and fails on a severe one.
#
# Copy it to .github/workflows/. It needs the secret DEEPSEEK_API_KEY, and the variable QDSH_WHEEL: the URL of a Linux
# wheel of qdsh, followed by #sha256= and its checksum.
name: Audit

on: pull_request

permissions:
  actions: read
  contents: read
  pull-requests: write
  security-events: write

concurrency:
  group: audit-${{ github.ref }}
  cancel-in-progress: true

env:
  QDSH_WHEEL: ${{ vars.QDSH_WHEEL }}

jobs:
  audit:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    steps:
      - run: pipx install "qdsh @ $QDSH_WHEEL"
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # --since needs the merge base.
          persist-credentials: false # Agents can read the checkout.
      - uses: actions/cache/restore@v4
        id: replies
        with:
          path: ~/.dsh/qdsh/replies
          key: qdsh-replies-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: qdsh-replies-

      # To try it out for less, add --sample 10.
      - name: Audit
        id: audit
        env:
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
        run: |
          status=0
          qdsh workflow run audit --run-id audit --permission read-only \
            --since "origin/$GITHUB_BASE_REF" --files 'src/**' --reuse --max-cost 2 \
            --sarif "$RUNNER_TEMP/audit.sarif" --fail-on high || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          exit "$status"

      # The replies are paid for even if the gate fails.
      - uses: actions/cache/save@v4
        if: always() && steps.audit.outcome != 'skipped'
        with:
          path: ~/.dsh/qdsh/replies
          key: ${{ steps.replies.outputs.cache-primary-key }}
      - name: Comment
        if: ${{ !cancelled() && contains(fromJSON('["0", "1", "3", "4"]'), steps.audit.outputs.status || 'none') }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          qdsh workflow show audit --markdown > "$RUNNER_TEMP/comment.md"
          gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md" --edit-last --create-if-none
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && contains(fromJSON('["0", "3", "4"]'), steps.audit.outputs.status || 'none') }}
        with:
          sarif_file: ${{ runner.temp }}/audit.sarif
          category: qdsh-audit
