# The pod starts only if CUDA works on its GPU. Otherwise `gpuwhy pod train` says why not, from the report in the log.
apiVersion: v1
kind: Pod
metadata:
  name: train
spec:
  restartPolicy: Never
  initContainers:
    - name: gpuwhy
      image: my-image  # the program's own, with gpuwhy copied to /usr/local/bin
      command: [gpuwhy, check, --quick, --format=json]
      resources:
        limits: {nvidia.com/gpu: 1}
  containers:
    - name: train
      image: my-image
      resources:
        limits: {nvidia.com/gpu: 1}
