#!/bin/bash
# shellcheck shell=bash
# Shows a new container its node's simulated kernel. runc refuses to mount inside /proc, but it runs this hook in the
# container's root folder while the node's files are still in reach.
set -euo pipefail
export PATH=/usr/bin
for path in sys/bus/pci/devices sys/module proc/driver proc/devices; do
  mount --no-mtab --bind "/$path" "$path"
done
