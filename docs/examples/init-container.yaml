# The pod starts only if CUDA works on its GPU. The init container's log then says why not.
apiVersion: v1
kind: Pod
metadata:
  name: train
spec:
  restartPolicy: Never
  initContainers:
    - name: gpuwhy
      image: my-image  # the program's own, with gpuwhy copied to /usr/local/bin
      command: [gpuwhy, check, --quick]
      resources:
        limits: {nvidia.com/gpu: 1}
  containers:
    - name: train
      image: my-image
      resources:
        limits: {nvidia.com/gpu: 1}
