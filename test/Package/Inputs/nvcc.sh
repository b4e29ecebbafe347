#!/bin/sh
# Stands in for nvcc, so that the manual's commands give programs that run here.
exec "$SIM" "$@"
