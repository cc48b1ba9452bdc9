package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Usage is read from Linux's /proc. Elsewhere, and for a server given by URL,
// it is zero and the report leaves it out.

// memory is resident bytes, and those of them that no file backs.
type memory struct{ resident, anonymous int64 }

func memoryOf(processes []*exec.Cmd) (m memory) {
	for _, process := range processes {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Process.Pid))
		for line := range strings.Lines(string(status)) {
			var name string
			var kilobytes int64
			_, _ = fmt.Sscan(line, &name, &kilobytes)
			switch name {
			case "VmRSS:":
				m.resident += kilobytes << 10
			case "RssAnon:":
				m.anonymous += kilobytes << 10
			}
		}
	}
	return m
}

// memoryWatch samples the memory of processes until they end, and keeps the peaks. mu guards most.
type memoryWatch struct {
	mu   sync.Mutex
	most memory
}

func (w *memoryWatch) start(processes []*exec.Cmd) {
	go func() {
		for now := memoryOf(processes); now.resident > 0; now = memoryOf(processes) {
			w.mu.Lock()
			w.most = memory{max(w.most.resident, now.resident), max(w.most.anonymous, now.anonymous)}
			w.mu.Unlock()
			time.Sleep(200 * time.Millisecond)
		}
	}()
}

func (w *memoryWatch) peak() memory {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.most
}

// cpu returns the processor time that the server has used.
func (s *server) cpu() (total time.Duration) {
	for _, process := range s.processes {
		total += cpuOf(process.Process.Pid)
	}
	return total
}

// settle waits for merges, compilation and collection to end, so that one
// server's background work is not charged to the other.
func (s *server) settle() {
	const window = 300 * time.Millisecond
	for began := time.Now(); len(s.processes) > 0 && time.Since(began) < 2*time.Minute; {
		before := s.cpu()
		time.Sleep(window)
		if s.cpu()-before <= window/10*time.Duration(len(s.urls)) {
			return
		}
	}
}
