package engine

import (
	"sync"
	"time"
)

// delayedTask runs a task once after a delay. Setting it again while it waits changes nothing, but
// it can be set again as soon as the task has started. It is safe for concurrent use.
type delayedTask struct {
	mu       sync.Mutex
	timer    *time.Timer
	disabled bool
}

// set starts the delay unless it is running. The task's error is dropped, because a task that
// fails has already failed its engine.
func (a *delayedTask) set(delay time.Duration, task func() error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer == nil && !a.disabled {
		a.timer = time.AfterFunc(delay, func() {
			a.cancel()
			_ = task()
		})
	}
}

func (a *delayedTask) cancel() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}

func (a *delayedTask) disable() {
	a.mu.Lock()
	a.disabled = true
	a.mu.Unlock()
	a.cancel()
}
