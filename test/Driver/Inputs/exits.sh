#!/bin/sh
# exits.sh STATUS COMMAND...: joins the command's two streams, and fails unless
# it exits with STATUS.
wanted=$1
shift
"$@" 2>&1
[ $? -eq "$wanted" ]
