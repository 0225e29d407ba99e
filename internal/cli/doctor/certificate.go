package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	certmanagermeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/internal/certs"
)

// certificateSource is where the webhook's certificate is kept, and what to do when that is wrong.
type certificateSource struct {
	secret client.ObjectKey
	remedy string
}

func (d *doctor) checkCertificate(ctx context.Context) (string, error) {
	if d.hook == nil {
		return "", noRegistration
	}
	source, err := d.findCertificate(ctx)
	if source == nil {
		return "", err
	}
	for _, registration := range d.registrations {
		if slices.ContainsFunc(registration.Clients, lacksCA) {
			d.report.fail(source.remedy, "%s %s has no CA in its caBundle", registration.Kind, registration.GetName())
			return "", nil
		}
	}
	secret := &corev1.Secret{}
	if err := d.client.Get(ctx, source.secret, secret); apierrors.IsNotFound(err) {
		return "", skipped(fmt.Sprintf("there is no Secret %s; the dry run shows whether the served certificate is trusted", source.secret))
	} else if err != nil {
		return "", err
	}
	pair, err := certs.Load(secret.Data)
	if err != nil {
		d.report.fail(source.remedy, "Secret %s holds no usable certificate: %v", source.secret, err)
		return "", nil
	}
	d.verify(pair, source)
	return "trusted, and valid until " + pair.Leaf.NotAfter.Format(time.DateOnly), nil
}

// lacksCA spares a URL, which a public CA may vouch for.
func lacksCA(config *admissionv1.WebhookClientConfig) bool {
	return config.Service != nil && len(certs.ParseBundle(config.CABundle)) == 0
}

func (d *doctor) verify(pair *certs.Pair, source *certificateSource) {
	for _, registration := range d.registrations {
		for _, config := range registration.Clients {
			if err := pair.Verify(certs.ParseBundle(config.CABundle), []string{certs.Host(config)}); err != nil {
				d.report.fail(source.remedy, "%s %s does not trust the certificate in Secret %s: %v", registration.Kind, registration.GetName(), source.secret, err)
				return
			}
		}
	}
	if left := time.Until(pair.Leaf.NotAfter); left < pair.Leaf.NotAfter.Sub(pair.Leaf.NotBefore)/6 {
		d.report.fail(source.remedy, "renewal is overdue: the certificate expires in %s", left.Round(time.Minute))
	}
}

// findCertificate returns nil once it has reported that cert-manager delivers none.
func (d *doctor) findCertificate(ctx context.Context) (*certificateSource, error) {
	namespace, name, managed := strings.Cut(d.registrations[0].GetAnnotations()[certmanagerv1.WantInjectAnnotation], "/")
	if !managed {
		return &certificateSource{
			client.ObjectKey{Namespace: d.home(), Name: certs.SecretName},
			"a running webhook mends this within seconds, unless it lacks the rights or a GitOps tool undoes it; read " + d.webhookLog(),
		}, nil
	}
	certificate, key := &certmanagerv1.Certificate{}, client.ObjectKey{Namespace: namespace, Name: name}
	switch err := d.client.Get(ctx, key, certificate); {
	case meta.IsNoMatchError(err):
		d.report.fail("install cert-manager, or set webhook.certManager.enabled=false", "the registration asks for cert-manager, which is not installed")
		return nil, nil
	case apierrors.IsNotFound(err):
		d.report.fail("restore it with `helm upgrade`, or `kubectl apply -k deploy/certs`", "cert-manager's Certificate %s is missing", key)
		return nil, nil
	case err != nil:
		return nil, err
	}
	if cause := whyNotIssued(certificate); cause != "" {
		d.report.fail(fmt.Sprintf("see `kubectl describe certificates,issuers -n %s`, and that cert-manager runs", namespace),
			"cert-manager's Certificate %s is not ready: %s", key, cause)
		return nil, nil
	}
	return &certificateSource{
		client.ObjectKey{Namespace: namespace, Name: certificate.Spec.SecretName},
		"see that cert-manager and its cainjector run, and that the issuer fills in ca.crt",
	}, nil
}

func whyNotIssued(certificate *certmanagerv1.Certificate) string {
	for _, condition := range certificate.Status.Conditions {
		if condition.Type != certmanagerv1.CertificateConditionReady {
			continue
		}
		if condition.Status == certmanagermeta.ConditionTrue {
			return ""
		}
		return condition.Reason + ": " + condition.Message
	}
	return "it has no status"
}
