package mutate

import (
	"testing"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/test/recorded"
)

func TestVerifyRefusesWhatApplyLost(t *testing.T) {
	enforced := policy.Parse(v1alpha1.KindSparkPolicy, []byte(`{"metadata":{"name":"a"},"spec":{"mode":"Enforce","pods":{"nodeSelector":{"k":"v"}}}}`), "run")
	p := (&Mutator{}).newPod(recorded.Pod("4.1.2-driver"), policy.BareNamespace("run"))
	stages := resolve(p, []*policy.Policy{enforced})
	apply(p, stages)
	if refusals := verify(p, stages...); refusals != nil {
		t.Fatal(refusals)
	}
	p.Spec.NodeSelector = nil
	if refusals := verify(p, stages...); len(refusals) != 1 || refusals[0].Field != "nodeSelector[k]=v" {
		t.Errorf("refusals: %v", refusals)
	}
}
