#!/usr/bin/env bash
# node.sh FOLDER: makes fresh mount and host name namespaces look like the node kept in FOLDER, and holds them open.
set -euo pipefail
cd "$1"
hostname "${1##*/}"

cp -a /dev/{null,zero,full,random,urandom,tty} dev/
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
for path in dev tmp var/tmp var/lib var/log var/cache run/containerd run/nvidia \
  sys/bus/pci/devices sys/module proc/driver proc/devices; do
  [[ -e $path ]] || mkdir -p "$path"
  mount --mkdir --bind "$path" "/$path"
done

ldconfig -X -C "$PWD/ld.so.cache" /run/nvidia
mount --bind ld.so.cache /etc/ld.so.cache
mount --make-rshared /
touch ready
exec sleep infinity
