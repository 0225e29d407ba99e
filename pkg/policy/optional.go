package policy

import corev1 "k8s.io/api/core/v1"

// A pod never starts without a ConfigMap or Secret that it requires, and the webhook may not read either kind.
// So what a Default policy names is optional, unless it says otherwise.
func (p *Policy) optional(flag **bool) {
	if *flag == nil && !p.Enforces() {
		*flag = new(true)
	}
}

// Variable returns the copy that goes into a pod.
func (p *Policy) Variable(want *corev1.EnvVar) corev1.EnvVar {
	v := *want.DeepCopy()
	if from := v.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
		p.optional(&from.ConfigMapKeyRef.Optional)
	} else if from != nil && from.SecretKeyRef != nil {
		p.optional(&from.SecretKeyRef.Optional)
	}
	return v
}

// VariableSource returns the copy that goes into a pod.
func (p *Policy) VariableSource(want *corev1.EnvFromSource) corev1.EnvFromSource {
	source := *want.DeepCopy()
	if source.ConfigMapRef != nil {
		p.optional(&source.ConfigMapRef.Optional)
	} else if source.SecretRef != nil {
		p.optional(&source.SecretRef.Optional)
	}
	return source
}

// VolumeSource returns the copy that goes into a pod.
func (p *Policy) VolumeSource(want *corev1.VolumeSource) corev1.VolumeSource {
	source := *want.DeepCopy()
	switch {
	case source.ConfigMap != nil:
		p.optional(&source.ConfigMap.Optional)
	case source.Secret != nil:
		p.optional(&source.Secret.Optional)
	case source.Projected != nil:
		for _, part := range source.Projected.Sources {
			if part.ConfigMap != nil {
				p.optional(&part.ConfigMap.Optional)
			} else if part.Secret != nil {
				p.optional(&part.Secret.Optional)
			}
		}
	}
	return source
}
