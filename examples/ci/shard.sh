#!/bin/sh
# Runs shard K of N in this clone, and pushes its commits to origin as the branch NAME-shard-K.
#
#   sh shard.sh NAME K N WORKFLOW [FLAGS OF `qdsh workflow run`]
set -eu
name=$1 k=$2 n=$3
shift 3

status=0
qdsh workflow run "$@" --shard "$k/$n" --branch "$name-shard-$k" || status=$?

# After 3, some files failed and the rest are worth landing. A run that stopped pushes nothing, so that land.sh
# does not take it for a whole shard. A shard that runs again replaces its branch.
case $status in
  0 | 3) git push --force origin "refs/heads/$name-shard-$k" ;;
esac
exit "$status"
