// Package convert translates the Kubeflow operator's applications into Jobs, CronJobs and policies. It does no I/O.
//
// It takes the operator's two steps. Fields become Spark settings (conf.go) or pod fields (role.go). Then it does what
// spark-submit does in cluster mode, and builds the driver pod from both (driver.go). Executors get their pod fields
// from the policy.
package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

const (
	operatorGroup = "sparkoperator.k8s.io"
	// policyPriority makes the policy rank as the pod's own settings would: below every other
	// Enforce policy, and above every Default one.
	policyPriority = -1000000
	// A CronJob's name is shorter than a Job's, since Kubernetes appends the time.
	maxJobName, maxCronJobName = 63, 52
)

// Handles reports whether an object is meant for Convert, which may still refuse its version or kind.
func Handles(kind metav1.TypeMeta) bool {
	return kind.GroupVersionKind().Group == operatorGroup || strings.HasSuffix(kind.Kind, "SparkApplication")
}

// Convert returns the policy, and then the Job or CronJob, for an application in JSON. The namespace serves an
// application that names none, and may be empty. If anything would be lost it returns only problems, all of them.
func Convert(kind metav1.TypeMeta, application []byte, namespace string) ([]runtime.Object, []error) {
	c := &converter{namespace: namespace}
	var objects []runtime.Object
	switch kind.APIVersion + " " + kind.Kind {
	case operatorGroup + "/v1beta2 SparkApplication":
		objects = convertAs(c, application, c.job)
	case operatorGroup + "/v1beta2 ScheduledSparkApplication":
		objects = convertAs(c, application, c.cronJob)
	default:
		return nil, []error{fmt.Errorf("only SparkApplication and ScheduledSparkApplication of %s/v1beta2 can be converted, not %s of %s",
			operatorGroup, kind.Kind, kind.APIVersion)}
	}
	if len(c.problems) > 0 {
		slices.SortFunc(c.problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
		return nil, c.problems
	}
	return objects, nil
}

// converter holds one application on its way.
type converter struct {
	namespace string
	meta      metav1.ObjectMeta
	app       *appSpec
	// path is where app is in the input.
	path *field.Path
	// ownLabel is the key of the label that tells this application's pods from all others.
	ownLabel string
	conf     map[string]setting
	problems []error
}

func (c *converter) refuse(path *field.Path, format string, args ...any) {
	c.problems = append(c.problems, fmt.Errorf("%s: %s", path, fmt.Sprintf(format, args...)))
}

// oneOf refuses a value that is set and not among those allowed.
func (c *converter) oneOf(path *field.Path, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		c.refuse(path, "%q is not one of %s", value, strings.Join(allowed, ", "))
	}
}

func convertAs[Spec appSpec | scheduleSpec](c *converter, application []byte, build func(*Spec) []runtime.Object) []runtime.Object {
	fitting, leftOver := policy.Prune[resourceOf[Spec]](application)
	for _, problem := range leftOver {
		c.problems = append(c.problems, explainLeftOver(problem))
	}
	var input resourceOf[Spec]
	if err := json.Unmarshal(fitting, &input); err != nil {
		c.problems = append(c.problems, err)
	}
	c.readMetadata(&input.Metadata)
	return build(&input.Spec)
}

func explainLeftOver(problem *field.Error) error {
	cause := problem.Detail
	if remedy, known := remedies[strings.TrimPrefix(strings.TrimPrefix(problem.Field, "spec."), "template.")]; known {
		cause = "cannot be carried over: " + remedy
	}
	return fmt.Errorf("%s: %s", problem.Field, cause)
}

// readMetadata keeps what people write, and leaves what the API server and kubectl recorded about the old object.
func (c *converter) readMetadata(meta *metav1.ObjectMeta) {
	c.meta = metav1.ObjectMeta{Name: meta.Name, Namespace: cmp.Or(meta.Namespace, c.namespace), Labels: meta.Labels, Annotations: meta.Annotations}
	delete(c.meta.Annotations, "kubectl.kubernetes.io/last-applied-configuration")
	path := field.NewPath("metadata")
	if c.namespace != "" && c.meta.Namespace != c.namespace {
		c.refuse(path.Child("namespace"), "%q differs from the namespace %q that was asked for", meta.Namespace, c.namespace)
	}
	if len(meta.OwnerReferences) > 0 {
		c.refuse(path.Child("ownerReferences"), "cannot be carried over: convert the owner, or remove them")
	}
	if len(meta.Finalizers) > 0 {
		c.refuse(path.Child("finalizers"), "cannot be carried over: nothing would take them off a Job; remove them")
	}
}

func (c *converter) job(app *appSpec) []runtime.Object {
	spec, own := c.application(app, field.NewPath("spec"), "job", maxJobName)
	return []runtime.Object{own, &batchv1.Job{TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}, ObjectMeta: c.meta, Spec: spec}}
}

func (c *converter) cronJob(schedule *scheduleSpec) []runtime.Object {
	path := field.NewPath("spec")
	job, own := c.application(&schedule.Template, path.Child("template"), "cronjob", maxCronJobName)
	c.oneOf(path.Child("concurrencyPolicy"), string(schedule.ConcurrencyPolicy), "Allow", "Forbid", "Replace")
	spec := batchv1.CronJobSpec{
		Suspend:                    schedule.Suspend,
		ConcurrencyPolicy:          schedule.ConcurrencyPolicy,
		SuccessfulJobsHistoryLimit: cmp.Or(schedule.SuccessfulRunHistoryLimit, new(int32(1))),
		FailedJobsHistoryLimit:     cmp.Or(schedule.FailedRunHistoryLimit, new(int32(1))),
		JobTemplate:                batchv1.JobTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: c.meta.Labels}, Spec: job},
	}
	if spec.Schedule, spec.TimeZone = splitZone(schedule.Schedule, schedule.TimeZone); spec.Schedule == "" {
		c.refuse(path.Child("schedule"), "is required")
	}
	return []runtime.Object{own, &batchv1.CronJob{TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "CronJob"}, ObjectMeta: c.meta, Spec: spec}}
}

// splitZone moves a zone out of the schedule's text, where the operator allows one and a CronJob does not.
func splitZone(schedule, zone string) (string, *string) {
	first, rest, _ := strings.Cut(schedule, " ")
	if inText, found := strings.CutPrefix(strings.TrimPrefix(first, "CRON_"), "TZ="); found {
		schedule, zone = strings.TrimSpace(rest), inText
	}
	if zone == "" || zone == "Local" {
		return schedule, nil
	}
	return schedule, &zone
}

func (c *converter) application(app *appSpec, path *field.Path, kind string, maxName int) (batchv1.JobSpec, *v1alpha1.SparkPolicy) {
	c.app, c.path, c.ownLabel = app, path, v1alpha1.GroupVersion.Group+"/"+kind
	if len(c.meta.Name) > maxName || len(validation.IsDNS1123Subdomain(c.meta.Name)) > 0 {
		c.refuse(field.NewPath("metadata", "name"), "%q must be 1 to %d lower-case letters, digits, dashes and dots", c.meta.Name, maxName)
	}
	c.checkApplication()
	c.collectConf()
	// The executors' scratch volumes add to the settings, so they come before the driver's command line.
	own := c.policy(kind)
	return batchv1.JobSpec{
		BackoffLimit:            c.backoffLimit(),
		TTLSecondsAfterFinished: app.TimeToLiveSeconds,
		Suspend:                 app.Suspend,
		// A retry must not write to the output while the last driver is still stopping.
		PodReplacementPolicy: new(batchv1.Failed),
		Template:             c.driverPod(),
	}, own
}

func (c *converter) checkApplication() {
	c.oneOf(c.path.Child("type"), c.app.Type, "Java", "Scala", "Python", "R")
	c.oneOf(c.path.Child("mode"), c.app.Mode, "cluster", "client", "in-cluster-client")
	c.oneOf(c.path.Child("pythonVersion"), c.app.PythonVersion, "3")
	if file := c.app.MainApplicationFile; file == "" || strings.HasPrefix(file, "-") {
		c.refuse(c.path.Child("mainApplicationFile"), "must name a file, such as local:///opt/app.jar, not %q", file)
	}
	c.checkVolumesAreMounted()
}

func (c *converter) backoffLimit() *int32 {
	restart, path := c.app.RestartPolicy, c.path.Child("restartPolicy")
	switch {
	case restart.Type == "Always":
		c.refuse(path.Child("type"), "cannot be carried over: a Job ends on success; use OnFailure, or move its pod template to a Deployment")
	case restart.OnFailureRetries < 0:
		c.refuse(path.Child("onFailureRetries"), "must not be negative")
	case restart.Type == "OnFailure":
		return &restart.OnFailureRetries
	default:
		c.oneOf(path.Child("type"), restart.Type, "Never", "OnFailure")
	}
	return new(int32(0))
}

// policy enforces, so that an executor that cannot have its output volume is refused, as under the operator.
func (c *converter) policy(kind string) *v1alpha1.SparkPolicy {
	own := &v1alpha1.SparkPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindSparkPolicy},
		ObjectMeta: metav1.ObjectMeta{Name: c.meta.Name + "-" + kind, Namespace: c.meta.Namespace, Labels: maps.Clone(c.meta.Labels)},
		Spec: v1alpha1.PolicySpec{
			Mode:        v1alpha1.ModeEnforce,
			Priority:    policyPriority,
			PodSelector: &metav1.LabelSelector{MatchLabels: map[string]string{c.ownLabel: c.meta.Name}},
			Executor:    c.executorFields(),
		},
	}
	if c.app.Monitoring.Monitoring != (v1alpha1.Monitoring{}) {
		own.Spec.Monitoring = &c.app.Monitoring.Monitoring
	}
	c.checkPolicy(own)
	return own
}
