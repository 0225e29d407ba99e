package main

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sparkwarden/sparkwarden/hack/load/drive"
	"github.com/sparkwarden/sparkwarden/test/harness"
	"github.com/sparkwarden/sparkwarden/test/recorded"
)

const (
	// The machine's speed changes from one second to the next, so there are many rounds, each a fraction of a second.
	rounds   = 50
	clients  = 16
	executor = "4.1.2-executor"
)

func (b *bench) ours(review []byte, reviews int) drive.Load {
	return drive.Load{URL: b.webhook.URL + "/mutate", PID: b.webhook.Cmd.Process.Pid, Review: review, Clients: clients, Reviews: reviews}
}

func (b *bench) theirs(review []byte, reviews int) drive.Load {
	return drive.Load{URL: b.stockURL, PID: b.stock.Cmd.Process.Pid, Review: review, Clients: clients, Reviews: reviews}
}

func (b *bench) cpu(load drive.Load) func() time.Duration {
	return func() time.Duration {
		check(b.ctx.Err())
		return must(load.Run()).CPUPerReview
	}
}

// compare sends the faster server more reviews, so that both run long enough for a CPU clock that ticks every 10 ms.
func (b *bench) compare(what, pod, namespace string) {
	review := b.review(recorded.Pod(pod), namespace)
	cost := means(rounds, b.cpu(b.ours(review, 1600)), b.cpu(b.theirs(review, 200)))
	row("CPU per review: "+pod+what, micros(cost[0]), micros(cost[1])+", stock defaulter", fmt.Sprintf("%.1fx less", ratio(cost[1], cost[0])))
}

func (b *bench) each(role string) {
	for _, name := range recorded.PodNames() {
		if strings.HasSuffix(name, role) {
			b.compare("", name, usual)
		}
	}
	b.compare(", every field set", "4.1.2-"+role, everyField)
}

func (b *bench) executors() {
	before, pods := b.apiRequests(), 20000
	must(b.ours(b.review(recorded.Pod("4.1.2-driver"), everyField), pods).Run())
	row("API requests while 20,000 pods are admitted", fmt.Sprint(b.apiRequests()-before), "", "")
	b.each("executor")
}

func (b *bench) drivers() { b.each("driver") }

func (b *bench) apiRequests() float64 { return b.counter("rest_client_requests_total") }

func (b *bench) counter(name string) (total float64) {
	for line := range strings.Lines(must(harness.Get(b.webhook.MetricsURL))) {
		if fields := strings.Fields(line); strings.HasPrefix(line, name+"{") {
			total += must(strconv.ParseFloat(fields[len(fields)-1], 64))
		}
	}
	if total == 0 {
		panic("the webhook does not count " + name)
	}
	return total
}

func (b *bench) size() {
	pod := recorded.Pod(executor)
	cost := means(rounds, b.cpu(b.ours(b.review(enlarged(pod, 10), usual), 400)), b.cpu(b.ours(b.review(pod, usual), 1600)))
	row("CPU per review: ten times the variables and volumes", micros(cost[0]), micros(cost[1])+", the plain pod", fmt.Sprintf("%.1fx", ratio(cost[0], cost[1])))
}

func (b *bench) memory() {
	review := b.review(recorded.Pod(executor), usual)
	ours, theirs := b.ours(review, 40000), b.theirs(review, 4000)
	ours.Clients, theirs.Clients = 200, 200
	row("Peak memory with 200 clients", peak(ours), peak(theirs)+", stock defaulter", "")
}

func peak(load drive.Load) string { return fmt.Sprintf("%.0f MiB", must(load.Run()).PeakMiB) }

// limits has clients stall in the middle of a body, and others send the costliest reviews that are not refused.
func (b *bench) limits() {
	plain := b.ours(b.review(recorded.Pod(executor), usual), 12000)
	alone := must(plain.Run())
	for range 500 {
		connection := must(tls.Dial("tcp", strings.TrimPrefix(b.webhook.URL, "https://"), &tls.Config{InsecureSkipVerify: true}))
		defer connection.Close()
		must(fmt.Fprint(connection, "POST /mutate HTTP/1.1\r\nHost: webhook\r\nContent-Length: 4000000\r\n\r\n{"))
	}
	beside := must(plain.Run())
	row("Reviews a second beside 500 stalled clients", fmt.Sprintf("%.0f", beside.PerSecond), fmt.Sprintf("%.0f, alone", alone.PerSecond), fmt.Sprintf("%.2fx", beside.PerSecond/alone.PerSecond))

	large := b.ours(b.review(enlarged(recorded.Pod(executor), 150), usual), 200)
	large.Clients = 50
	row(fmt.Sprintf("Peak memory with 50 clients whose pods are %.1f MiB", float64(len(large.Review))/(1<<20)), peak(large), "", "")
	blanks := func(count int) []byte {
		return bytes.Replace(plain.Review, []byte(`"containers":[`), append([]byte(`"containers":[`), bytes.Repeat([]byte("{},"), count)...), 1)
	}
	large.Review, large.Reviews = blanks(99_000), 20
	row("Peak memory with 20 clients whose pods have 99,000 containers", peak(large), "", "")
	large.Review, large.Status, large.Reviews = blanks(101_000), http.StatusRequestEntityTooLarge, 200
	row("CPU to refuse a review with 101,000", micros(b.cpu(large)()), "", "")
}
