# Sourced by scripts/start and scripts/test.
# shellcheck shell=bash

# Configures build/, without the tests unless a later argument or an earlier call asked for them.
# It runs every time, so that a CUDA toolkit installed since is found.
configure() {
  local root=$1 log
  shift
  [[ -f $root/build/CMakeCache.txt ]] || set -- -DLIMN_TESTS=OFF "$@"
  if ! log=$(cmake -S "$root" --preset default "$@" 2>&1); then
    echo "$log" >&2
    return 1
  fi
  sed -n 's/^-- limn: /limn: /p' <<<"$log" >&2
}
