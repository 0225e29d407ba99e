package mutate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/patch"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

func env(p *pod, s section) []*setting {
	if s.Env == nil {
		return nil
	}
	return mergeList(s, "env", &p.main.Env, s.Env, listRule[corev1.EnvVar]{
		inMain: true, key: policy.EnvKey,
		same: func(have, want *corev1.EnvVar) bool { // Kubernetes puts defaults into valueFrom
			return have.Value == want.Value && (have.ValueFrom == nil) == (want.ValueFrom == nil) && (want.ValueFrom == nil || patch.Covers(have, want))
		},
		prepare: s.policy.Variable,
	})
}

// envFrom places sources by who wins, since the last source that has a variable gives its value.
func envFrom(p *pod, s section) []*setting {
	if s.EnvFrom == nil {
		return nil
	}
	added := 0
	return mergeList(s, "envFrom", &p.main.EnvFrom, s.EnvFrom, listRule[corev1.EnvFromSource]{
		inMain: true, key: policy.EnvFromKey, prepare: s.policy.VariableSource,
		same: func(have, want *corev1.EnvFromSource) bool {
			return equal(have, want) || equal(*have, s.policy.VariableSource(want))
		},
		position: func() int {
			if added++; !s.policy.Enforces() {
				return added - 1
			}
			higher := slices.IndexFunc(p.main.EnvFrom, func(source corev1.EnvFromSource) bool {
				winner := p.winners[key{field: "envFrom", name: policy.EnvFromKey(&source)}]
				return winner != nil && winner.from.RoleFields != s.RoleFields
			})
			if higher < 0 {
				return len(p.main.EnvFrom)
			}
			return higher
		},
	})
}
