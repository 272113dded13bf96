#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record tells whether samples are batched

set -e

# In a hybrid system each core PMU gets a line.
event=instructions:upp
err=0
dir=$(mktemp -d /tmp/__perf_test.batching.XXXXX)
trap 'rm -rf "${dir}"' EXIT
trap 'exit 1' TERM INT

# The workload spins, then saves the fdinfo of perf's events.
# shellcheck disable=SC2016
record() {
  perf record -B -N --no-bpf-event -o "${dir}/perf.data" "$@" -- sh -c '
    i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done
    cat /proc/$PPID/fdinfo/* 2>/dev/null || :' >"${dir}/fdinfo" 2>"${dir}/log"
}

verdicts() {
  sed -nE 's/^[^ ]+: ((not )?batched)/\1/p' "${dir}/log" | sort -u
}

total() {
  awk -v key="$1:" '$1 == key { sum += $2 } END { print sum + 0 }' "${dir}/fdinfo"
}

check() {
  local name=$1

  shift
  if "$@"; then
    echo "${name} [Success]"
  else
    echo "${name} [Failed]"
    cat "${dir}/log"
    err=1
  fi
}

# says VERDICT OPTION...
# shellcheck disable=SC2317
says() {
  record "${@:2}" && [ "$(verdicts)" = "$1" ]
}

refuses() {
  check "${*:2}" says "not batched: $1" -v "${@:2}"
}

if ! record -v -e "${event}" -c 20011; then
  echo "Skip: no precise sampling"
  exit 2
fi

if ! grep -q '^batch_eligible:' "${dir}/fdinfo"; then
  check "Quiet if the kernel does not tell" [ -z "$(verdicts)" ]
  exit "${err}"
fi

if ! grep -q '^batch_eligible:.1' "${dir}/fdinfo"; then
  check "A reason if the system cannot batch" grep -q ': not batched: .' "${dir}/log"
  exit "${err}"
fi

check "A period" [ "$(verdicts)" = batched ]
check "Batched means fewer drains" [ "$(total batch_drains)" -lt "$(total batch_records)" ]
check "Quiet without -v" says "" -e "${event}" -c 20011 -g
check "Quiet without precision" says "" -v -e instructions:u -c 20011

refuses "-g needs the live stack" -e "${event}" -c 20011 -g
check "Not batched means a drain for each sample" \
  [ "$(total batch_drains)" = "$(total batch_records)" ]
refuses "--call-graph dwarf needs the live stack" -e "${event}" -c 200003 --call-graph dwarf
refuses "--no-buffering needs a wakeup for each sample" -e "${event}" -c 200003 --no-buffering
refuses "the CPU's time stamps do not convert to the clock of -k" -e "${event}" -c 200003 -k mono

# Not each system that batches periods batches frequencies.
if record -e "${event}" && grep -q '^batch_eligible:.1' "${dir}/fdinfo"; then
  check "A frequency, which needs its ring" says batched -v -e "${event}"
  refuses "-F is too low to fill a batch" -e "${event}" -F 10
  refuses "without -c it needs time stamps (-T)" -e "${event}" --no-timestamp
fi

exit "${err}"
