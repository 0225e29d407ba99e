# A lost executor costs a few tasks, and a lost driver the whole job.
# The node label is Karpenter's. Put in your provider's, and the taint of your spot nodes.
apiVersion: sparkwarden.dev/v1alpha1
kind: ClusterSparkPolicy
metadata:
  name: spot-executors
spec:
  driver:
    nodeSelector:
      karpenter.sh/capacity-type: on-demand
    annotations:
      karpenter.sh/do-not-disrupt: "true"
      cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
  executor:
    tolerations:
      - {key: spot, operator: Exists, effect: NoSchedule}
    affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
                - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
  sparkConf:
    spark.decommission.enabled: "true"
