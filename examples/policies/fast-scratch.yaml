# Gives each executor a disk of its own for shuffle and spill, which goes when the pod goes.
apiVersion: sparkwarden.dev/v1alpha1
kind: ClusterSparkPolicy
metadata:
  name: fast-scratch
spec:
  executor:
    scratchVolume:
      ephemeral:
        volumeClaimTemplate:
          spec:
            storageClassName: local-nvme
            accessModes: [ReadWriteOnce]
            resources:
              requests:
                storage: 200Gi
    # Makes the new disk writable for the official image's user.
    podSecurityContext:
      fsGroup: 185
