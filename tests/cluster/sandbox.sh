#!/usr/bin/env bash
# sandbox.sh FOLDER COMMAND...: runs the command with the services unpacked in FOLDER, in namespaces that have only a
# loopback interface. Every process, mount and cgroup made inside ends with the command.
set -euo pipefail

# The containers' cgroups nest under the caller's, so that its limits hold for them too.
enter() {
  local controllers path parent file
  groups=()
  trap remove_cgroups EXIT
  while IFS=: read -r _ controllers path; do
    controllers=${controllers#name=}
    parent=/sys/fs/cgroup/${controllers:-unified}$path
    [[ ! -f /sys/fs/cgroup/cgroup.controllers ]] || parent=/sys/fs/cgroup$path
    [[ -d $parent ]] || continue
    mkdir "$parent/gpuwhy-$$"
    groups+=("$parent/gpuwhy-$$")
    if [[ $controllers == cpuset ]]; then
      for file in cpuset.cpus cpuset.mems; do cat "$parent/$file" >"$parent/gpuwhy-$$/$file"; done
    fi
  done </proc/self/cgroup
  (
    for path in "${groups[@]}"; do echo "$BASHPID" >"$path/cgroup.procs"; done
    exec env -i PATH=/run/cluster/bin:/run/cluster/kubernetes/bin:/usr/bin:/usr/sbin "TERM=${TERM:-dumb}" \
      unshare --mount --net --pid --uts --ipc --cgroup --fork --kill-child --mount-proc "$0" --inside "$@"
  )
}

# A cgroup stays busy for a moment after its last process has died.
remove_cgroups() {
  local group
  for group in "${groups[@]}"; do
    for _ in {1..50}; do
      find "$group" -depth -type d -delete 2>/dev/null && continue 2
      sleep 0.1
    done
    echo "Could not remove $group" >&2
  done
}

mount_cgroups() {
  local controllers folder unified=
  [[ ! -f /sys/fs/cgroup/cgroup.controllers ]] || unified=yes
  umount --recursive /sys/fs/cgroup
  if [[ -n $unified ]]; then
    mount -t cgroup2 cgroup /sys/fs/cgroup
    return
  fi
  mount -t tmpfs cgroup /sys/fs/cgroup
  while IFS=: read -r _ controllers _; do
    folder=/sys/fs/cgroup/${controllers#name=}
    case $controllers in
      '') mount --mkdir -t cgroup2 cgroup "${folder}unified" ;;
      name=*) mount --mkdir -t cgroup -o "none,$controllers" cgroup "$folder" ;;
      *) mount --mkdir -t cgroup -o "$controllers" cgroup "$folder" ;;
    esac
  done </proc/self/cgroup
}

furnish() {
  local folder=$1
  hostname localhost
  ip link set lo up
  # The kubelet refuses an address in 127/8, and Slurm cannot resolve names without a second one.
  ip address add 192.0.2.1/32 dev lo

  mount -t tmpfs -o mode=755 run /run
  mkdir -p /run/cluster/bin /run/etc/{upper,work}
  mount --mkdir --bind "$folder/logs" /run/cluster/logs
  [[ ! -d $folder/kubernetes ]] || mount --mkdir --bind "$folder/kubernetes" /run/cluster/kubernetes
  mount -t overlay -o "lowerdir=$folder/debian/usr:/usr" usr /usr
  mount -t overlay -o lowerdir=/etc,upperdir=/run/etc/upper,workdir=/run/etc/work etc /etc
  rm -f /etc/hosts /etc/resolv.conf
  echo "127.0.0.1 localhost n1 n2 n3 n4" >/etc/hosts
  echo "nameserver 127.0.0.1" >/etc/resolv.conf
  mount_cgroups
}

if [[ $1 == --inside ]]; then
  furnish "$2"
  # Not through exec: as process 1, this shell reaps orphans.
  "${@:3}" || exit
else
  enter "$@"
fi
