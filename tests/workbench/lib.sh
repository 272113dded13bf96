# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by each test of the workbench, which defines test_* functions and calls run_tests.
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS MAKELEVEL KERNEL CPU LINUX_SRC
export PACKAGES='' XDG_CACHE_HOME=$scratch/cache GIT_CONFIG_GLOBAL=$scratch/gitconfig GIT_CONFIG_NOSYSTEM=1
git config --global user.name 'Test Üser'
git config --global user.email user@example.invalid
git config --global init.defaultBranch main

# Run each test_* function in an empty folder, after setup if there is one, and print TAP.
run_tests() {
	local tests name status number=0

	mapfile -t tests < <(compgen -A function test_)
	echo "1..${#tests[@]}"
	set +e
	for name in "${tests[@]}"; do
		mkdir "$scratch/$name"
		(
			set -eE
			trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
			cd "$scratch/$name"
			if declare -F setup >/dev/null; then setup; fi
			"$name"
		) </dev/null >"$scratch/log" 2>&1
		status=$? name=${name#test_}
		[ $status = 0 ] || { sed 's/^/#> /' "$scratch/log"; printf 'not '; }
		echo "ok $((++number)) ${0##*/}: ${name//_/ }"
	done
}

same() {
	[ "$1" = "$2" ] || die "got '$1', expected '$2'"
}

# exits STATUS COMMAND...: leaves the command's output in $scratch/out and $scratch/err.
exits() {
	local status=0

	"${@:2}" >"$scratch/out" 2>"$scratch/err" || status=$?
	[ $status = "$1" ] || die "status $status, expected $1: ${*:2}: $(cat "$scratch"/{out,err})"
}

says() {
	grep -qE -- "$1" "$scratch/err" || die "no '$1' in: $(cat "$scratch/err")"
}

# refuses PATTERN COMMAND...: the command fails with one error, which matches.
refuses() {
	! "${@:2}" >"$scratch/out" 2>"$scratch/err" || die "succeeded: ${*:2}"
	says "$1"
	[ "$(grep -cE '^(fetch|queue|step|vm|install-packages|selftests|mutations|Makefile|tests/tests.mk):' \
		"$scratch/err")" = 1 ] || die "not one error: $(cat "$scratch/err")"
}

# A checkout in $1 with no series and no emulator. Its upstream is the folder "upstream" beside it.
copy_workbench() {
	mkdir -p "$1"/{patches,emulator,tests}
	cp -r "$top"/{Makefile,scripts} "$1"
	cp "$top/tests/tests.mk" "$1/tests"
	echo "icelake Icelake-Server" >"$1/emulator/cpus"
	echo 'emulator emulator-export emulator-status:' >"$1/emulator/emulator.mk"
	echo "linux suite linux=1-1 none file://$(dirname "$(realpath "$1")")/upstream $base" >"$1/scripts/sources"
	touch "$1/patches/series"
}

fake_linux() {
	mkdir -p "$1"/{kernel,scripts}
	seq -f 'core %g' 40 >"$1/kernel/core.c"
	echo obsolete >"$1/kernel/old.c"
	echo '*.o' >"$1/.gitignore"
	install /dev/null "$1/scripts/tool"
}

commit_all() {
	git -C "$1" add -A
	git -C "$1" commit -q --allow-empty -m "$2"
}
