#!/bin/sh
# manual.sh PAGE TEXT: prints the first block of code that follows TEXT.
awk -v text="$2" '
  index($0, text) { found = 1 }
  found && /^```/ { if (inside++) exit; next }
  inside
  END { exit !inside }' "$1"
