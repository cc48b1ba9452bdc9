package engine

import (
	"sync"
	"time"
)

// alarm runs a task once after a delay, however often it is set meanwhile.
type alarm struct {
	mu       sync.Mutex
	timer    *time.Timer
	disabled bool
}

// set ignores the task's error: a task that fails has failed its engine.
func (a *alarm) set(delay time.Duration, task func() error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer == nil && !a.disabled {
		a.timer = time.AfterFunc(delay, func() {
			a.cancel()
			_ = task()
		})
	}
}

func (a *alarm) cancel() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}

func (a *alarm) disable() {
	a.mu.Lock()
	a.disabled = true
	a.mu.Unlock()
	a.cancel()
}
