package harness

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var programs sync.Map // name to func() (string, error)

// Program builds one of the programs in cmd/, once, and returns its path. Under the race detector the program has it too.
func Program(name string) (string, error) {
	build, _ := programs.LoadOrStore(name, sync.OnceValues(func() (string, error) {
		path := Path(".cache", "programs", name)
		args := []string{"build"}
		if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			path, args = Path(".cache", "programs-race", name), append(args, "-race")
		}
		command := exec.Command("go", append(args, "-o", path, "./cmd/"+name)...)
		command.Dir = Path()
		if output, err := command.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", name, err, output)
		}
		return path, nil
	}))
	return build.(func() (string, error))()
}

// Process is a running program.
type Process struct {
	Cmd *exec.Cmd
	// Done is closed when the program has ended.
	Done    chan struct{}
	logFile string
}

// Run builds and starts one of the programs in cmd/, connected to the cluster.
func (c *Cluster) Run(name string, args ...string) (*Process, error) {
	path, err := Program(name)
	if err != nil {
		return nil, err
	}
	command := exec.Command(path, append([]string{"--kubeconfig", c.Kubeconfig}, args...)...)
	command.Env = append(command.Environ(), "GOMEMLIMIT=256MiB") // as the chart sets it
	return c.Exec(command)
}

// Exec starts any command, and keeps its output in the cluster's scratch folder.
func (c *Cluster) Exec(command *exec.Cmd) (*Process, error) {
	output, err := os.CreateTemp(c.Dir, filepath.Base(command.Path)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	command.Stdout, command.Stderr = output, output
	command.Env = append(command.Environ(), "GORACE=halt_on_error=1")
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{Cmd: command, Done: make(chan struct{}), logFile: output.Name()}
	go func() {
		_ = command.Wait() // Cmd.ProcessState has the outcome
		close(p.Done)
	}()
	return p, nil
}

// Stop sends SIGTERM and waits for the end.
func (p *Process) Stop() { p.end(syscall.SIGTERM) }

// Kill sends SIGKILL and waits for the end.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

func (p *Process) end(signal syscall.Signal) {
	_ = p.Cmd.Process.Signal(signal) // fails only if it has ended already
	<-p.Done
}

// Log returns what the program has printed so far.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// WaitReady waits until a URL of the program answers 200.
func (p *Process) WaitReady(url string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for {
		_, err := Get(url)
		if err == nil {
			return nil
		}
		select {
		case <-p.Done:
			return fmt.Errorf("%s ended:\n%s", p.Cmd.Path, p.Log())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w\n%s", p.Cmd.Path, err, p.Log())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

var (
	// portOffset keeps apart the packages whose tests run side by side.
	portOffset = rand.Int64N(portCount)
	portsTaken atomic.Int64
)

// The kernel hands out ports from 32768 on, and could give one of those to another before its program listens.
const firstPort, portCount = 12000, 20000

// FreeAddress returns a loopback host:port on which nothing listens.
func FreeAddress() (address string) {
	var err error
	for range portCount {
		var listener net.Listener
		address = fmt.Sprint("127.0.0.1:", firstPort+(portOffset+portsTaken.Add(1))%portCount)
		if listener, err = net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
	panic(err)
}

// Get returns the body at a URL. Any status but 200 is an error.
func Get(url string) (string, error) {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}

// Eventually retries check until it passes, and returns its last error if the time runs out.
func Eventually(timeout time.Duration, check func() error) error {
	for deadline := time.Now().Add(timeout); ; time.Sleep(50 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
