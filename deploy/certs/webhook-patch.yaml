# Generated from deploy/chart by `make generate`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "sparkwarden-webhook"
  namespace: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "sparkwarden-webhook"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
rules:
  - apiGroups: [sparkwarden.dev]
    resources: [sparkpolicies, clustersparkpolicies]
    verbs: [get, list, watch]
  - apiGroups: [sparkwarden.dev]
    resources: [sparkpolicies/status, clustersparkpolicies/status]
    verbs: [patch]
  # What decides whether the API server would accept a changed pod, and whether it could start.
  - apiGroups: [""]
    resources: [namespaces, serviceaccounts, persistentvolumeclaims, limitranges, resourcequotas]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [get, list, watch]
  # To find a job's driver, and to count executors where a policy limits them.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # To route pods among the entries, and to write their caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [sparkwarden, 0-sparkwarden]
    verbs: [get, list, watch, patch]
  # OpenShift lets only those who may delete an object give it an owner.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [0-sparkwarden]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "sparkwarden-webhook"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sparkwarden-webhook}
subjects:
  - {kind: ServiceAccount, name: sparkwarden-webhook, namespace: "sparkwarden"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "sparkwarden-webhook"
  namespace: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
rules:
  # Dry runs, through which the API server validates a policy's fields.
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "sparkwarden-webhook"
  namespace: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sparkwarden-webhook}
subjects:
  - {kind: ServiceAccount, name: sparkwarden-webhook, namespace: "sparkwarden"}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "sparkwarden-webhook"
  namespace: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: webhook
      app.kubernetes.io/name: sparkwarden
---
apiVersion: v1
kind: Service
metadata:
  name: "sparkwarden-webhook"
  namespace: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
spec:
  selector:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
  ports:
    - {name: webhook, port: 443, targetPort: webhook, protocol: TCP}
    - {name: metrics, port: 8080, targetPort: metrics, protocol: TCP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "sparkwarden-webhook"
  namespace: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
spec:
  replicas: 2
  # Services must have learnt of a new replica before an old one leaves.
  minReadySeconds: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/component: webhook
      app.kubernetes.io/name: sparkwarden
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/name: sparkwarden
        app.kubernetes.io/version: 0.2.0
        istio.io/dataplane-mode: none
        kuma.io/sidecar-injection: disabled
        sidecar.istio.io/inject: "false"
      annotations:
        consul.hashicorp.com/connect-inject: "false"
        linkerd.io/inject: disabled
    spec:
      serviceAccountName: sparkwarden-webhook
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/component: webhook
              app.kubernetes.io/name: sparkwarden
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/component: webhook
              app.kubernetes.io/name: sparkwarden
      containers:
        - name: webhook
          image: "sparkwarden:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [/webhook]
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
            - name: AGENT_IMAGE
              value: "sparkwarden:0.2.0"
          ports:
            - {name: metrics, containerPort: 8080, protocol: TCP}
            - {name: probes, containerPort: 8081, protocol: TCP}
            - {name: webhook, containerPort: 9443, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 5
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 96Mi
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          args:
            - --webhook-bind-address=:9443
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --shutdown-delay=10s
            - --agent-image=$(AGENT_IMAGE)
            - --agent-image-pull-policy=IfNotPresent
            - --agent-delivery=initContainer
            - --cert-dir=/tls
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: sparkwarden-webhook-cert}
---
# As written here, every Spark pod goes to the first entry, and the entries without rules get none.
# A running webhook gives those their rules, and divides the pods with matchConditions.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
  annotations:
    # AKS would otherwise rewrite each namespaceSelector, and so conflict with the next server-side apply.
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: sparkwarden/sparkwarden-webhook
webhooks:
  - name: pods.sparkwarden.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: sparkwarden-webhook, namespace: "sparkwarden", path: /mutate, port: 443}
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - {key: spark-role, operator: In, values: [driver, executor]}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","sparkwarden"]
        - {key: sparkwarden.dev/mode, operator: NotIn, values: ["off"]}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
  - name: optional-executors.sparkwarden.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 4
    clientConfig:
      service: {name: sparkwarden-webhook, namespace: "sparkwarden", path: /mutate, port: 443}
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - {key: spark-role, operator: In, values: [executor]}
        - {key: sparkoperator.k8s.io/launched-by-spark-operator, operator: In, values: ["true"]}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","sparkwarden"]
        - {key: sparkwarden.dev/mode, operator: NotIn, values: ["off"]}
---
# This name sorts first, so that other webhooks see a pod with its policy.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: "0-sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
  annotations:
    # AKS would otherwise rewrite each namespaceSelector, and so conflict with the next server-side apply.
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: sparkwarden/sparkwarden-webhook
webhooks:
  - name: pods.sparkwarden.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: sparkwarden-webhook, namespace: "sparkwarden", path: /mutate, port: 443}
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - {key: spark-role, operator: In, values: [driver, executor]}
        - {key: sparkoperator.k8s.io/launched-by-spark-operator, operator: NotIn, values: ["true"]}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","sparkwarden"]
        - {key: sparkwarden.dev/mode, operator: NotIn, values: ["off"]}
  - name: optional-executors.sparkwarden.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 4
    clientConfig:
      service: {name: sparkwarden-webhook, namespace: "sparkwarden", path: /mutate, port: 443}
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - {key: spark-role, operator: In, values: [executor]}
        - {key: sparkoperator.k8s.io/launched-by-spark-operator, operator: NotIn, values: ["true"]}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","sparkwarden"]
        - {key: sparkwarden.dev/mode, operator: NotIn, values: ["off"]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
  annotations:
    # AKS would otherwise rewrite each namespaceSelector, and so conflict with the next server-side apply.
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: sparkwarden/sparkwarden-webhook
webhooks:
  - name: chart-policies.sparkwarden.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: sparkwarden-webhook, namespace: "sparkwarden", path: /validate, port: 443}
    failurePolicy: Ignore
    rules:
      - apiGroups: [sparkwarden.dev]
        apiVersions: [v1alpha1]
        resources: [sparkpolicies, clustersparkpolicies]
        operations: [CREATE, UPDATE]
        scope: "*"
    objectSelector:
      matchExpressions:
        - {key: sparkwarden.dev/from-chart, operator: Exists}
  - name: policies.sparkwarden.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: sparkwarden-webhook, namespace: "sparkwarden", path: /validate, port: 443}
    failurePolicy: Fail
    rules:
      - apiGroups: [sparkwarden.dev]
        apiVersions: [v1alpha1]
        resources: [sparkpolicies, clustersparkpolicies]
        operations: [CREATE, UPDATE]
        scope: "*"
    objectSelector:
      matchExpressions:
        - {key: sparkwarden.dev/from-chart, operator: DoesNotExist}
  # Only the conf that spark-submit creates for a driver. If it passes unseen, each executor is still held to the limits.
  - name: driver-conf.sparkwarden.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: sparkwarden-webhook, namespace: "sparkwarden", path: /validate-conf, port: 443}
    failurePolicy: Ignore
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE], scope: Namespaced}
    matchConditions:
      - name: driver-conf
        expression: >-
          has(object.metadata.name) && object.metadata.name.matches('^(spark-drv-[0-9a-f]+|.+-driver)-conf-map$')
          && has(object.data) && 'spark.properties' in object.data
          && has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(owner, owner.kind == 'Pod')
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","sparkwarden"]
        - {key: sparkwarden.dev/mode, operator: NotIn, values: ["off"]}
