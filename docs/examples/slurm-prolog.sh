#!/usr/bin/env bash
# For slurm.conf's Prolog. If the job's GPUs have a fault, Slurm drains the node and requeues the job.
# A GPU that is only busy, or an answer that is not clear, lets the job run.
[[ -n ${SLURM_JOB_GPUS:-} ]] || exit 0
report=$(CUDA_VISIBLE_DEVICES=$SLURM_JOB_GPUS CUDA_DEVICE_ORDER=PCI_BUS_ID \
  "${GPUWHY:-/usr/local/bin/gpuwhy}" check --timeout 20 --format prometheus)
(($? == 1)) || exit 0
grep '^gpuwhy_finding' <<<"$report" | /usr/bin/logger --tag gpuwhy
exit 1
