package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"
)

// server is a cluster under test. Requests go to its nodes in turn.
type server struct {
	name   string
	urls   []string
	turn   atomic.Uint32
	client fasthttp.Client

	interrupted <-chan struct{}

	// The rest is known only of a server that was started here.
	folder    string
	commands  [][]string
	processes []*exec.Cmd
	startup   time.Duration
	memory    memoryWatch
}

func startServer(ctx context.Context, name, target string, nodes int, settings []string) (*server, error) {
	s := &server{
		name: name, interrupted: ctx.Done(), client: fasthttp.Client{
			ReadTimeout: 30 * time.Minute, MaxIdemponentCallAttempts: 1, ReadBufferSize: 256 << 10,
		},
	}
	if strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://") {
		s.urls = []string{strings.TrimSuffix(target, "/")}
		return s, nil
	}
	if err := s.launch(target, nodes, settings); err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", target, err), s.stop())
	}
	return s, nil
}

func (s *server) launch(command string, nodes int, more []string) (err error) {
	if s.folder, err = os.MkdirTemp("", "taut-bench-"); err != nil {
		return err
	}
	ports, err := freePorts(2 * nodes)
	if err = errors.Join(err, os.Chmod(s.folder, 0o755)); err != nil { // a peer may drop its privileges
		return err
	}
	var names, seeds []string
	for i := range nodes {
		names = append(names, fmt.Sprint("n", i+1))
		seeds = append(seeds, fmt.Sprint("127.0.0.1:", ports[nodes+i]))
	}
	for i, name := range names {
		settings := []string{
			"node.name=" + name, "path.data=" + filepath.Join(s.folder, name), fmt.Sprint("http.port=", ports[i]),
			fmt.Sprint("transport.port=", ports[nodes+i]),
		}
		if nodes > 1 {
			settings = append(settings, "discovery.seed_hosts="+strings.Join(seeds, ","),
				"cluster.initial_master_nodes="+strings.Join(names, ","))
		}
		line := []string{command}
		for _, setting := range append(settings, more...) {
			line = append(line, "-E", setting)
		}
		s.commands = append(s.commands, line)
		s.urls = append(s.urls, fmt.Sprint("http://127.0.0.1:", ports[i]))
	}
	return s.restart()
}

// restart starts the nodes, after stopping in good order any that run.
func (s *server) restart() error {
	for _, process := range s.processes {
		if err := errors.Join(process.Process.Signal(syscall.SIGTERM), process.Wait()); err != nil {
			return err
		}
	}
	log, err := os.Create(filepath.Join(s.folder, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	s.processes = nil
	began := time.Now()
	for _, line := range s.commands {
		process := exec.Command(line[0], line[1:]...)
		process.Stdout, process.Stderr = log, log
		if err := process.Start(); err != nil {
			return err
		}
		s.processes = append(s.processes, process)
	}
	defer s.memory.start(s.processes)
	return s.awaitHealth(began, log.Name())
}

func (s *server) awaitHealth(began time.Time, logPath string) error {
	for ready := 0; ready < len(s.urls); time.Sleep(2 * time.Millisecond) {
		_, err := s.send(request{
			"GET", fmt.Sprintf("/_cluster/health?wait_for_status=green&wait_for_nodes=%d&timeout=1s", len(s.urls)), "",
		})
		s.startup = time.Since(began)
		ready++
		if err != nil {
			ready = 0
		}
		if err != nil && s.startup > 3*time.Minute || errors.Is(err, context.Canceled) {
			log, _ := os.ReadFile(logPath)
			return fmt.Errorf("%w\n%s", err, log)
		}
	}
	return nil
}

func freePorts(n int) (ports []int, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

func (s *server) stop() (err error) {
	for _, process := range s.processes {
		err = errors.Join(err, process.Process.Kill())
		// The error only reports the kill.
		_ = process.Wait()
	}
	return errors.Join(err, os.RemoveAll(s.folder))
}

type request struct{ method, path, body string }

// errRefused is in the error for a response whose status is not a success.
var errRefused = errors.New("refused")

// send returns the body of a successful response.
func (s *server) send(r request) ([]byte, error) {
	select {
	case <-s.interrupted:
		return nil, context.Canceled
	default:
	}
	out := fasthttp.AcquireRequest()
	in := fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(out)
	defer fasthttp.ReleaseResponse(in)
	out.SetRequestURI(s.urls[int(s.turn.Add(1))%len(s.urls)] + r.path)
	out.Header.SetMethod(r.method)
	if r.body != "" {
		out.Header.SetContentType("application/json")
		out.SetBodyString(r.body)
	}
	if err := s.client.Do(out, in); err != nil {
		return nil, fmt.Errorf("%s: %s %s: %w", s.name, r.method, r.path, err)
	}
	if in.StatusCode() >= fasthttp.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %w %s %s %.300s: %d %.500s", s.name, errRefused, r.method, r.path, r.body, in.StatusCode(), in.Body())
	}
	return append([]byte(nil), in.Body()...), nil
}
