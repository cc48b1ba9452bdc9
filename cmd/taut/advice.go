package main

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// withAdvice adds a remedy to the common system errors that stop a node from starting.
func withAdvice(err error) error {
	var advice string
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		advice = "Another program has that port, perhaps taut or Elasticsearch. Stop it, or choose others: -E http.port=9201 -E " +
			"transport.port=9301"
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		advice = "This machine does not have that address. Give one that it has with -E network.host=ADDRESS"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		advice = "Choose a folder that this user may write to with -E path.data=DIR, and ports above 1023"
	case errors.Is(err, syscall.ENOSPC):
		advice = "Make room on the disk, or choose another with -E path.data=DIR"
	case errors.Is(err, syscall.EMFILE):
		advice = "Raise the limit of open files: ulimit -n 65535"
	default:
		return err
	}
	return fmt.Errorf("%w\n%s", err, advice)
}
