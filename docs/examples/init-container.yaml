# The pod does not start if its node has a fault that gpuwhy can name. `gpuwhy pod train` then says which, from the
# report in the log. A GPU that is only busy, a fault that variables cause, or an unclear answer lets it start.
apiVersion: v1
kind: Pod
metadata:
  name: train
spec:
  restartPolicy: Never
  initContainers:
    - name: gpuwhy
      image: my-image  # the program's own, with gpuwhy copied to /usr/local/bin
      command:
        - sh
        - -c
        - |
          report=$(gpuwhy check --format=prometheus)
          case "$? $report" in
            '1 '*'severity="fault"'*) gpuwhy check --driver-only --format=json; exit 1 ;;
          esac
      resources:
        limits: {nvidia.com/gpu: 1}
  containers:
    - name: train
      image: my-image
      resources:
        limits: {nvidia.com/gpu: 1}
