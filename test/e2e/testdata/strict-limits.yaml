# Rules that refuse an init container with no resources, or with tiny ones.
apiVersion: v1
kind: ResourceQuota
metadata: {name: strict}
spec:
  hard: {requests.cpu: 200m, requests.memory: 1792Mi, limits.cpu: "4", limits.memory: 1792Mi}
---
apiVersion: v1
kind: LimitRange
metadata: {name: strict}
spec:
  limits:
    - {type: Container, min: {cpu: 100m, memory: 512Mi}, default: {cpu: "2", memory: 4Gi}}
