// Package drive sends one AdmissionReview to a webhook on this machine many times, and measures the server's CPU. It needs Linux.
package drive

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
)

// Load is a bounded run against one server.
type Load struct {
	URL              string
	PID              int
	Review           []byte
	Clients, Reviews int
	// Status is the HTTP status that every answer must have. With none, each must be a patch.
	Status int
}

// Result is what a run cost the server.
type Result struct {
	CPUPerReview time.Duration
	PerSecond    float64
	// PeakMiB is the most memory that the process has had since it started.
	PeakMiB float64
}

// Run warms the connections up with a tenth of the reviews, and then measures.
func (l Load) Run() (Result, error) {
	target, err := url.Parse(l.URL)
	if err != nil {
		return Result{}, err
	}
	if address, err := netip.ParseAddr(target.Hostname()); target.Hostname() != "localhost" && (err != nil || !address.IsLoopback()) {
		return Result{}, fmt.Errorf("%s is not a loopback URL", l.URL)
	}
	server, err := procfs.NewProc(l.PID)
	if err != nil {
		return Result{}, fmt.Errorf("the server's process: %w", err)
	}
	// HTTP/1.1, as the API server speaks to a Service. A peer's certificate need not be known, since it is on this machine.
	client := &http.Client{
		Timeout:       30 * time.Second,
		Transport:     &http.Transport{MaxIdleConnsPerHost: l.Clients, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer client.CloseIdleConnections()
	if err := l.send(client, l.Reviews/10); err != nil {
		return Result{}, err
	}
	before, err := server.Stat()
	if err != nil {
		return Result{}, err
	}
	start := time.Now()
	if err := l.send(client, l.Reviews); err != nil {
		return Result{}, err
	}
	result := Result{PerSecond: float64(l.Reviews) / time.Since(start).Seconds()}
	after, err := server.Stat()
	if err != nil {
		return Result{}, err
	}
	status, err := server.NewStatus()
	result.CPUPerReview = time.Duration((after.CPUTime() - before.CPUTime()) / float64(l.Reviews) * float64(time.Second))
	result.PeakMiB = float64(status.VmHWM) / (1 << 20)
	return result, err
}

func (l Load) send(client *http.Client, reviews int) error {
	var sent atomic.Int64
	var clients errgroup.Group
	for range l.Clients {
		clients.Go(func() error {
			var answer bytes.Buffer
			for sent.Add(1) <= int64(reviews) {
				if err := l.post(client, &answer); err != nil {
					sent.Add(int64(reviews)) // stops the others
					return err
				}
			}
			return nil
		})
	}
	return clients.Wait()
}

func (l Load) post(client *http.Client, answer *bytes.Buffer) error {
	response, err := client.Post(l.URL, "application/json", bytes.NewReader(l.Review))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer.Reset()
	if _, err := io.Copy(answer, response.Body); err != nil {
		return err
	}
	if l.Status != response.StatusCode && (l.Status != 0 || !bytes.Contains(answer.Bytes(), []byte(`"patch":"`))) {
		return fmt.Errorf("an unwanted answer: %s %.300q", response.Status, answer)
	}
	return nil
}
