#!/bin/sh
# Lands the N branches that shard.sh pushed on the branch NAME, and pushes that to origin.
#
#   sh land.sh NAME N [FLAGS OF `qdsh workflow land`]
set -eu
name=$1 n=$2
shift 2

git fetch origin "+refs/heads/$name-shard-*:refs/remotes/origin/$name-shard-*"
# Go on from what an earlier try has pushed.
if [ -n "$(git ls-remote origin "refs/heads/$name")" ]; then
  git fetch origin "refs/heads/$name:refs/heads/$name"
fi

# Name every shard, so that a missing one is an error.
for k in $(seq "$n"); do
  set -- "$@" "origin/$name-shard-$k"
done

status=0
qdsh workflow land --branch "$name" "$@" || status=$?
case $status in
  0 | 3) git push origin "refs/heads/$name" ;;
esac
exit "$status"
