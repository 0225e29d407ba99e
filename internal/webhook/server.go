package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const (
	// readTimeout bounds the handshake, and each request from its first byte to its last.
	readTimeout = 10 * time.Second
	// writeTimeout is the longest that an API server can be set to wait for a webhook.
	writeTimeout = 30 * time.Second
	// idleTimeout is above the API server's 90 seconds. Were this side to close first, it could
	// cross a request on the wire, and the API server retries none.
	idleTimeout = 2 * time.Minute
)

// server is controller-runtime's webhook server with another Start: the stock one waits for ever
// for a request's body, and answers before the policies are loaded.
type server struct {
	webhook.Server
	address       string
	certificate   func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	prerequisites healthz.Checker
	handlers      map[string]http.Handler

	listening, draining atomic.Bool
}

func newServer(address string) *server {
	return &server{
		Server:   webhook.NewServer(webhook.Options{WebhookMux: http.NewServeMux()}),
		address:  address,
		handlers: map[string]http.Handler{},
	}
}

// WebhookMux returns the mux, which the stock server would fill in only on Register.
func (s *server) WebhookMux() *http.ServeMux {
	return s.Server.(*webhook.DefaultServer).Options.WebhookMux
}

// handle serves a path with nothing around its handler; Register would add metrics middleware.
func (s *server) handle(path string, handler http.Handler) {
	s.handlers[path] = handler
	s.WebhookMux().Handle(path, handler)
}

// Start opens the port once every answer would be right, and serves until ctx is done.
func (s *server) Start(ctx context.Context) error {
	if !s.awaitPrerequisites(ctx) {
		return nil
	}
	// HTTP/1.1 alone: the API server speaks it to Services, and it costs less than HTTP/2.
	listener, err := tls.Listen("tcp", s.address, &tls.Config{GetCertificate: s.certificate, NextProtos: []string{"http/1.1"}, DynamicRecordSizingDisabled: true})
	if err != nil {
		return fmt.Errorf("--webhook-bind-address: %w", err)
	}
	s.listening.Store(true)
	return (&manager.Server{
		Name:            "webhook",
		Listener:        listener,
		ShutdownTimeout: ptr.To(readTimeout + 5*time.Second),
		Server: &http.Server{
			Handler:        s.WebhookMux(),
			ReadTimeout:    readTimeout,
			WriteTimeout:   writeTimeout,
			IdleTimeout:    idleTimeout,
			MaxHeaderBytes: 32 << 10,
		},
	}).Start(ctx)
}

// awaitPrerequisites reports false if ctx ended first.
func (s *server) awaitPrerequisites(ctx context.Context) bool {
	request := (&http.Request{}).WithContext(ctx)
	nextLog := time.Now().Add(5 * time.Second)
	return nil == wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		err := s.prerequisites(request)
		if err != nil && time.Now().After(nextLog) {
			slog.Warn("Not ready", "cause", err)
			nextLog = time.Now().Add(30 * time.Second)
		}
		return err == nil, nil
	})
}

// StartedChecker passes while the server wants requests.
func (s *server) StartedChecker() healthz.Checker {
	return func(r *http.Request) error {
		switch {
		case s.draining.Load():
			return errors.New("shutting down")
		case !s.listening.Load():
			return errors.Join(errors.New("not listening yet"), s.prerequisites(r))
		}
		return nil
	}
}

// drain goes on answering for a while, and asks each caller to hang up after its answer. Taking a
// pod out of a Service moves no open connection, and closing one from here could lose a request.
func (s *server) drain(delay time.Duration) {
	s.draining.Store(true)
	slog.Info("Draining", "delay", delay.String())
	for path, handler := range s.handlers {
		// A pattern with a method outranks the plain one, so reviews pay for this only from now on.
		s.WebhookMux().HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Connection", "close")
			handler.ServeHTTP(w, r)
		})
	}
	time.Sleep(delay)
}
