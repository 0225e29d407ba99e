package main

import (
	"context"
	"net/netip"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// stockDefaulter is a webhook as controller-runtime's manual builds one. It makes six fixed changes, fewer than our policy does.
type stockDefaulter struct{}

func (stockDefaulter) Default(_ context.Context, pod *corev1.Pod) error {
	c := &pod.Spec.Containers[len(pod.Spec.Containers)-1]
	pod.Labels["team"] = "data"
	pod.Spec.ServiceAccountName = "spark"
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/tmp/data"}}})
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: "data", MountPath: "/tmp/data"})
	c.Env = append(c.Env, corev1.EnvVar{Name: "SPARK_JAVA_OPT_99990", Value: "-javaagent:/agent.jar=8090"})
	c.Ports = append(c.Ports, corev1.ContainerPort{Name: "jmx-exporter", ContainerPort: 8090})
	return nil
}

func serveStock(ctx context.Context, address, certDir string) error {
	log.SetLogger(logr.Discard())
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	server := webhook.NewServer(webhook.Options{Host: at.Addr().String(), Port: int(at.Port()), CertDir: certDir})
	server.Register("/mutate", admission.WithDefaulter[*corev1.Pod](scheme.Scheme, stockDefaulter{}))
	return server.Start(ctx)
}
