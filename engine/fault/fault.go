// Package fault turns panics into errors, and traces a fault on mapped memory to
// the file that could not be read.
//
// A page that the disk cannot deliver raises SIGBUS in whichever goroutine touches
// it, and that ends the process unless the goroutine runs under Guard. So all that
// reads a segment must, and all that recovers a panic must pass it through Error.
package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"unsafe"
)

// Panic is the error of a panic that no mapped file explains, which is a bug.
type Panic struct {
	Cause any
	Stack string
}

func (p *Panic) Error() string { return fmt.Sprint("internal error: ", p.Cause) }

// StackOf returns the stack of a Panic, and nothing for another error.
func StackOf(err error) string {
	if p, panicked := errors.AsType[*Panic](err); panicked {
		return p.Stack
	}
	return ""
}

// Guard runs a task, and returns its error or that of its panic.
func Guard(task func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = Error(cause)
		}
	}()
	return task()
}

// Raise panics with an error of Guard, to carry it from a worker to its caller.
// Error gives it back unchanged.
func Raise(err error) { panic(raised{err}) }

type raised struct{ error }

// Error returns the error for a recovered value. For a fault in a watched region
// it is that of the region's owner, and else a *Panic.
func Error(cause any) error {
	switch cause := cause.(type) {
	case raised:
		return cause.error
	case interface{ Addr() uintptr }:
		if r := regionAt(cause.Addr()); r != nil {
			return r.onFault(int64(cause.Addr() - r.start))
		}
	}
	return &Panic{Cause: cause, Stack: string(debug.Stack())}
}

// Region is a mapped file that is watched.
type Region struct {
	start, end uintptr
	onFault    func(offset int64) error
}

// regions is a set of *Region. It is searched only after a fault.
var regions sync.Map

// Watch has faults within data explained by onFault, until Forget.
func Watch(data []byte, onFault func(offset int64) error) *Region {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(data)))
	r := &Region{start: start, end: start + uintptr(len(data)), onFault: onFault}
	regions.Store(r, nil)
	return r
}

// Forget must be called before the memory is unmapped.
func (r *Region) Forget() { regions.Delete(r) }

func regionAt(address uintptr) *Region {
	for key := range regions.Range {
		if r := key.(*Region); r.start <= address && address < r.end {
			return r
		}
	}
	return nil
}
