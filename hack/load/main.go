// Command load measures any mutating webhook on this machine, as `make bench` measures ours.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/sparkwarden/sparkwarden/hack/load/drive"
)

func main() {
	var load drive.Load
	flag.StringVar(&load.URL, "url", "https://127.0.0.1:9443/mutate", "the webhook's loopback URL")
	flag.IntVar(&load.PID, "pid", 0, "the webhook's process, whose CPU time and memory are read")
	flag.IntVar(&load.Clients, "clients", 16, "connections")
	flag.IntVar(&load.Reviews, "reviews", 8000, "reviews to send")
	file := flag.String("review", "testdata/reviews/executor.json", "the AdmissionReview to send; each answer must hold a patch")
	flag.Parse()
	if load.Clients < 1 || load.Reviews < 1 || load.PID < 1 {
		log.Fatal("-pid, -clients and -reviews must be above 0")
	}
	var err error
	if load.Review, err = os.ReadFile(*file); err != nil {
		log.Fatal(err)
	}
	result, err := load.Run()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d µs of CPU a review, %.0f reviews a second, %.0f MiB at the peak\n", result.CPUPerReview.Microseconds(), result.PerSecond, result.PeakMiB)
}
