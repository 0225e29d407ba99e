package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sparkwarden/sparkwarden/internal/cli/references"
)

// needed is what the namespace's policies name, and the pull secrets that the dry-run pods got from anywhere.
func (d *doctor) needed() (needed []references.Reference) {
	for _, p := range d.inUse.In(d.namespaces[d.namespace]) {
		if !p.Spec.DryRun {
			needed = append(needed, references.In(&p.Spec.PolicySpec)...)
		}
	}
	for _, secret := range slices.Concat(d.driver.Spec.ImagePullSecrets, d.executor.Spec.ImagePullSecrets) {
		needed = append(needed, references.Reference{Kind: "Secret", Name: secret.Name})
	}
	slices.SortFunc(needed, func(a, b references.Reference) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(needed)
}

func (d *doctor) checkReferences(ctx context.Context) (string, error) {
	if d.executor == nil || d.inUse == nil || d.namespaces[d.namespace] == nil {
		return "", skipped("needs the namespace, the policies and the dry run")
	}
	var missing []string
	needed := d.needed()
	for _, reference := range needed {
		if exists, err := reference.Exists(ctx, d.client, d.namespace); err != nil {
			return "", err
		} else if !exists {
			missing = append(missing, reference.String())
		}
	}
	if len(missing) > 0 {
		d.unserved("create each there, or take it out of the policy, the account or the chart's image.pullSecrets",
			fmt.Sprintf("Spark pods need what namespace %s lacks: %s", d.namespace, strings.Join(missing, ", ")))
	}
	return fmt.Sprintf("no Secret, ConfigMap or claim is missing (%d named)", len(needed)), nil
}
