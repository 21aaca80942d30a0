#!/usr/bin/env bash
# For slurm.conf's Prolog. If the node has a fault that gpuwhy can name, Slurm drains it and requeues the job.
# A GPU that is only busy, a fault that variables cause, or an answer that is not clear lets the job run.
[[ -n ${SLURM_JOB_GPUS:-} ]] || exit 0
# Slurm's own list names MIG instances rightly, where SLURM_JOB_GPUS only counts them.
report=$(CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES:-$SLURM_JOB_GPUS} CUDA_DEVICE_ORDER=PCI_BUS_ID \
  "${GPUWHY:-/usr/local/bin/gpuwhy}" check --timeout 20 --format prometheus)
(($? == 1)) || exit 0
faults=$(grep '^gpuwhy_finding.*severity="fault"' <<<"$report") || exit 0
/usr/bin/logger --tag gpuwhy <<<"$faults"
exit 1
