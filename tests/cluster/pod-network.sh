#!/usr/bin/env bash
# A CNI plugin that connects nothing. containerd insists on an address for eth0, but pods need only their loopback.
cat >/dev/null
case $CNI_COMMAND in
  VERSION) echo '{"cniVersion": "0.4.0", "supportedVersions": ["0.4.0"]}' ;;
  ADD) echo '{"cniVersion": "0.4.0", "interfaces": [{"name": "eth0", "sandbox": "'"$CNI_NETNS"'"}],
              "ips": [{"version": "4", "interface": 0, "address": "192.0.2.2/32"}]}' ;;
esac
