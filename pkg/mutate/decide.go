package mutate

import (
	"slices"

	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// slot is a key of a field: the unit in which policies and the pod win or lose.
type slot struct{ field, key string }

// setting is one policy's wish for one slot.
type setting struct {
	slot
	policy *policy.Policy
	// value is shown in notes. It is empty where it is long or may be secret.
	value string
	// onMain is whether the slot is in Spark's container.
	onMain bool
}

// standing is how the pod stands to a setting.
type standing int

const (
	unset standing = iota
	same
	differs
)

func stand(isSame, isUnset bool) standing {
	if isSame {
		return same
	} else if isUnset {
		return unset
	}
	return differs
}

// obstacle is why a setting would get the pod refused, or break it.
type obstacle struct{ cause, remedy string }

// check looks for an obstacle. It runs only for a setting that would be written.
type check func() *obstacle

var noMain = &obstacle{
	"the pod does not tell which container runs Spark",
	"name it in the annotation " + spark.DefaultContainerAnnotation,
}

// decide is the one rule of who wins. Settings come in the order in which their policies win, and
// the first that is met claims the slot. It reports whether the caller must write the setting.
func (r *run) decide(s setting, pod standing, find check) bool {
	if winner := r.claims[s.slot]; winner != nil {
		if winner != s.policy && pod != same {
			r.note(s, Outranked, winner.ID+" wins")
		}
		return false
	}
	if pod == same {
		r.claims[s.slot] = s.policy
		return false
	}
	if pod == differs && slices.Contains(r.written, s.slot) {
		pod = unset
	}
	if pod == differs && !s.policy.Enforces() {
		r.note(s, Kept, "the pod has its own")
		return false
	}
	var found *obstacle
	if s.onMain && r.mainPath == "" {
		found = noMain
	} else if find != nil {
		found = find()
	}
	if found != nil {
		r.block(s, found)
		return false
	}
	r.claims[s.slot], r.written = s.policy, append(r.written, s.slot)
	if pod == differs {
		r.note(s, Overridden, "")
	} else {
		r.note(s, Set, "")
	}
	return true
}

// block leaves a setting out, or refuses the pod.
func (r *run) block(s setting, found *obstacle) {
	r.blocked = true
	switch {
	case !s.policy.Enforces():
		r.note(s, LeftOut, found.cause)
	case r.predates(s.policy):
		r.note(s, LeftOut, found.cause+"; admitted because the driver is older than the policy's last change")
	default:
		r.claims[s.slot] = s.policy
		r.refusals = append(r.refusals, s.note(Refused, found.cause+"; "+found.remedy))
	}
}

// predates reports whether the pod is an executor of a driver that was admitted before the policy changed.
// Times have whole seconds, and a tie goes to the job.
func (r *run) predates(p *policy.Policy) bool {
	if r.role != spark.Executor {
		return false
	}
	if r.driverCreated == nil {
		r.driverCreated = new(r.Cluster.DriverCreated(r.namespace.Name, r.pod))
	}
	return !r.driverCreated.IsZero() && !r.driverCreated.After(p.Changed)
}
