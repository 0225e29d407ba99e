// Command demo runs both programs against a local API server, and replays recorded Spark jobs.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/sparkwarden/sparkwarden/test/harness"
)

const (
	policyFile = "examples/policies/account-and-volume.yaml"
	namespace  = "default"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	fmt.Println("Starting etcd, kube-apiserver, the webhook and the exporter...")
	cluster, err := harness.Start()
	if err != nil {
		return err
	}
	defer cluster.Stop()
	if err := cluster.CreateNamespace(ctx, namespace, nil, "spark-sa"); err != nil {
		return err
	}
	webhook, err := cluster.StartWebhook()
	if err != nil {
		return err
	}
	defer webhook.Stop()
	metrics, probes := harness.FreeAddress(), harness.FreeAddress()
	exporter, err := cluster.Run("exporter", "--state-namespace", namespace, "--metrics-bind-address", metrics, "--health-probe-bind-address", probes)
	if err != nil {
		return err
	}
	defer exporter.Stop()
	if err := exporter.WaitReady("http://" + probes + "/readyz"); err != nil {
		return err
	}
	if err := show(ctx, cluster, "http://"+metrics+"/metrics"); err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		fmt.Println("\nThere is no terminal, so the demo ends here.")
		return nil
	}
	fmt.Printf(invitation, cluster.Kubeconfig, "http://"+metrics+"/metrics", harness.Path(".cache", "programs"), strings.TrimSuffix(cluster.Config.Host, "/"))
	<-ctx.Done()
	fmt.Println("\nCleaning up...")
	return nil
}

const invitation = `
The cluster stays up until you press Ctrl-C. In another terminal:

  export KUBECONFIG=%s
  curl %s
  %s/kubectl-sparkwarden apps
  spark-submit --master k8s://%s --deploy-mode cluster --class Main \
    --conf spark.kubernetes.container.image=spark \
    --conf spark.kubernetes.submission.waitAppCompletion=false local:///app.jar
  kubectl get pods -o yaml

Your pods get the policy and are counted, but stay Pending: there is no node.
`

func show(ctx context.Context, cluster *harness.Cluster, metricsURL string) error {
	policies, err := harness.Objects(policyFile)
	if err != nil {
		return err
	}
	if err := cluster.Client.Create(ctx, policies[0]); err != nil {
		return err
	}
	if _, err := cluster.WaitLoaded(ctx, policies[0]); err != nil {
		return err
	}
	fmt.Println("Applied", policyFile)
	fmt.Println("\nNo container runs here. The pods and their status changes were recorded from real Spark 4.1 jobs.")
	for _, job := range [][2]string{{"succeeds", "A job that succeeds"}, {"throws", "A job that throws"}} {
		fmt.Printf("\n%s:\n", job[1])
		if err := replay(ctx, cluster, job[0]); err != nil {
			return err
		}
	}
	var counts string
	err = harness.Eventually(30*time.Second, func() (err error) {
		counts, err = appCounts(metricsURL)
		return err
	})
	fmt.Printf("\nThe exporter counts:\n%s", counts)
	return err
}

// appCounts returns the counts of apps, and an error until the last job's failure is among them.
func appCounts(metricsURL string) (counts string, err error) {
	scrape, err := harness.Get(metricsURL)
	for line := range strings.Lines(scrape) {
		isCount := strings.HasPrefix(line, "spark_apps_") && strings.Contains(line, "_total{") && !strings.HasSuffix(line, " 0\n")
		if isCount || strings.HasPrefix(line, `spark_apps_running{namespace="`+namespace) {
			counts += "  " + line
		}
	}
	if err == nil && !strings.Contains(counts, "spark_apps_failed_total") {
		err = fmt.Errorf("the exporter shows no failed app at %s", metricsURL)
	}
	return counts, err
}
