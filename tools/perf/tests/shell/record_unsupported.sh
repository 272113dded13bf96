#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record names the feature that the CPU lacks

set -e

pmus=/sys/bus/event_source/devices
err=0

record() {
  perf record -B -N --no-bpf-event -o /dev/null "$@" true 2>&1
}

# refuses CAUSE OPTION...
refuses() {
  local output

  if ! output=$(record "${@:2}") && [[ ${output} == *"$1"* ]]; then
    echo "${*:2} [Success]"
  else
    echo "${*:2} [Failed to say '$1']"
    echo "${output}"
    err=1
  fi
}

if [ "$(uname -m)" != x86_64 ] || [ -e "${pmus}/cpu_core" ] || [ -e "${pmus}/ibs_op" ]; then
  echo "Skip: needs x86 with at most one PMU for cycles"
  exit 2
fi

if ! record -e cpu-clock:u >/dev/null; then
  echo "Skip: cannot record"
  exit 2
fi

if [ ! -e "${pmus}/cpu" ]; then
  refuses "precise sampling needs a hardware PMU" -e cycles:upp
  refuses "precise sampling needs a hardware PMU" -e instructions:up
  refuses "branch stack sampling needs a hardware PMU" -e cycles:u -b
elif [ "$(cat "${pmus}/cpu/caps/max_precise")" = 0 ]; then
  refuses "PMU 'cpu' has no precise sampling" -e cycles:upp
elif [ "$(cat "${pmus}/cpu/caps/max_precise")" -lt 3 ]; then
  refuses "PMU 'cpu' has no precise level above" -e cycles:uppp
else
  echo "Skip: the CPU has each precise level"
  exit 2
fi

if record -e cycles:uP; then
  echo ":P takes what there is [Success]"
else
  echo ":P takes what there is [Failed]"
  err=1
fi

exit "${err}"
