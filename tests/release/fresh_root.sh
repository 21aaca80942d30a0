#!/usr/bin/env bash
# fresh_root.sh [run] [test]: clones this repository into a minimal Debian 12 root, and runs those scripts there.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../scripts/setup.sh"

root=$(mktemp -d -t gpuwhy-fresh-XXXXXX)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
# ccache is the one thing added to the root, and only where it can save a build.
cache=$(ccache --get-config cache_dir 2>/dev/null || true)
[[ -d $cache ]] || cache=

# The host's way to the package registries: its proxy, its index and the certificates that they use.
carry_network_settings() {
  local path
  apt-config dump | grep -E '^Acquire::(https?::Proxy|Check-)' >"$root/etc/apt/apt.conf.d/90host" || true
  for path in /etc/pip.conf /usr/local/share/ca-certificates; do
    [[ ! -e $path ]] || cp --recursive --dereference --parents "$path" "$root"
  done
}

# Run in new namespaces, so the mounts end with it. After chroot, the tests could make no user namespace.
enter() {
  local root=$1 cache=$2 name
  shift 2
  mount --bind "$root" "$root"
  mount -t proc proc "$root/proc"
  for name in dev sys; do mount --rbind "/$name" "$root/$name"; done
  [[ -z $cache ]] || mount --mkdir --bind "$cache" "$root/var/cache/ccache"
  cd "$root"
  pivot_root . mnt
  hash -r
  umount --lazy /mnt
  cd /src/gpuwhy
  exec "$@"
}

inside() {
  local name variables=(HOME=/root PATH=/usr/sbin:/usr/bin)
  for name in LANG {http,https,no}_proxy PIP_INDEX_URL PIP_DEFAULT_TIMEOUT CMAKE_BUILD_PARALLEL_LEVEL; do
    [[ -z ${!name:-} ]] || variables+=("$name=${!name}")
  done
  [[ -z $cache ]] || variables+=(CCACHE_DIR=/var/cache/ccache CCACHE_BASEDIR=/src/gpuwhy CCACHE_NOHASHDIR=1)
  echo "\$ $*" >&2
  # The shell stays as process 1, which ignores signals that a test may expect to kill.
  # shellcheck disable=SC2016
  env --ignore-environment "${variables[@]}" unshare --mount --pid --fork --kill-child \
    bash -ec "$(declare -f enter)"'; enter "$@"' bash "$root" "$cache" sh -c '"$@"; exit' sh "$@" </dev/null
}

# answers TEXT COMMAND...: the command must give a diagnosis, whichever it is, that holds the text.
answers() {
  local output status=0
  output=$(inside "${@:2}") || status=$?
  echo "$output"
  if [[ $status != [013] || $output != *"$1"* ]]; then
    echo "Failed: status $status, where an answer with \"$1\" was expected." >&2
    return 1
  fi
}

echo "Making a Debian 12 root" >&2
quietly debootstrap --variant=minbase ${cache:+--include=ccache} bookworm "$root"
carry_network_settings
git clone --quiet --no-hardlinks "$ROOT" "$root/src/gpuwhy"

for script in "$@"; do
  case $script in
    run)
      answers Hardware scripts/run
      answers driver-bad-state scripts/run explain tests/fixtures/posts/host-crash.txt
      answers 'pip install' scripts/run advise torch --gpu A10 --driver 535
      ;;
    # As in CI, a machine that cannot be staged is a failure and not a skip.
    test) inside env CI=true scripts/test ;;
  esac
done
echo "Passed in a fresh root: $*" >&2
