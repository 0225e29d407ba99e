apiVersion: v1
kind: ServiceAccount
metadata: {name: spark-sa}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: spark-sa}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete, deletecollection]
  - apiGroups: [""]
    resources: [configmaps, services, persistentvolumeclaims]
    verbs: [get, list, create, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: spark-sa}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: spark-sa}
subjects: [{kind: ServiceAccount, name: spark-sa}]
