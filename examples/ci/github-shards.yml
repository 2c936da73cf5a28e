# Makes one change across a repository on four machines, and ends with one branch that passes the tests.
#
# Copy it to .github/workflows/, and shard.sh and land.sh to ci/. It needs the secret DEEPSEEK_API_KEY, and the variable
# QDSH_WHEEL: the URL of a Linux wheel of qdsh, followed by #sha256= and its checksum.
name: Migrate

on:
  workflow_dispatch:
    inputs:
      change:
        description: What to do to each file
        required: true

permissions:
  contents: write

env:
  QDSH_WHEEL: ${{ vars.QDSH_WHEEL }}
  BRANCH: migrate-${{ github.run_id }}
  SHARDS: 4 # As many as the matrix has.
  SETUP: npm ci --cache "$TMPDIR/npm"
  CHECK: npm test

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: ubuntu-24.04
    steps:
      - run: pipx install "qdsh @ $QDSH_WHEEL"
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false # Agents can read the checkout, but not GH_TOKEN.
      - name: Migrate this shard's files
        env:
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          GH_TOKEN: ${{ github.token }}
          CHANGE: ${{ inputs.change }}
          SHARD: ${{ matrix.shard }}
        # --max-cost is for each shard.
        run: |
          gh auth setup-git
          sh ci/shard.sh "$BRANCH" "$SHARD" "$SHARDS" migrate --files 'src/**/*.js' \
            --args "$(jq -n '{change: env.CHANGE}')" --setup "$SETUP" --check "$CHECK" --max-cost 5

  land:
    needs: shard
    # A shard in which some files failed has still pushed the rest.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - run: pipx install "qdsh @ $QDSH_WHEEL"
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Land the shards
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          sh ci/land.sh "$BRANCH" "$SHARDS" --setup "$SETUP" --check "$CHECK"
