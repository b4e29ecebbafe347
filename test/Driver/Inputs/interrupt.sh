#!/usr/bin/env bash
# interrupt.sh MEMSHIFT: rewrites a copy of ./old in place, with a kill or a
# full disk at each call that changes the disk. The files must end up as in
# ./old or as in ./new. Prints each way in which they got there.
set -euo pipefail
memshift=$1
rewrite=("$memshift" to-explicit -j1 -i --no-runtime "it's here")

same_as() { diff -r -x '.memshift-*' "$1" "it's here" >/dev/null; }

# attempt CALLS FAULT COUNT: fails if the run has fewer such calls.
attempt() {
  rm -rf "it's here" twin.c
  cp -R old "it's here"
  ln "it's here/second.c" twin.c
  status=0
  strace -o trace -e trace="$1" -e inject="$1:$2:when=$3" "${rewrite[@]}" \
    2>log || status=$?
  grep -q 'INJECTED\|killed by' trace
}

judge() {
  local script="it's here/memshift-undo.sh"
  if [ -e "$script" ]; then
    # Nothing is built on half of a rewrite.
    (cd "it's here" && ! "$memshift" prefetch . 2>../log)
    grep -q 'to put them back, run sh' log
    sh "$script" >/dev/null
    diff -r old "it's here"
    echo "$1: undone by the script"
  elif [ "$status" -ne 0 ] && same_as old; then
    [ "$status" -ne 2 ] || diff -r old "it's here"
    echo "$1: old, status $status"
  else
    same_as new
    echo "$1: new"
  fi
  cmp twin.c "it's here/second.c"
}

for fault in signal=KILL error=ENOSPC; do
  for calls in /^rename /^f?truncate fsync; do
    for ((count = 1; ; ++count)); do
      attempt "$calls" "$fault" "$count" 2>/dev/null || break
      judge "$fault"
    done
  done
done
