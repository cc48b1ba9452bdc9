package vfs

import (
	"errors"
	"syscall"
)

// IsDiskFull reports whether an error is that of a full disk or a spent quota.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// RetryOnFull is a file system that can wait out a full disk. It never repeats a
// sync, which may succeed the second time although the data is gone.
type RetryOnFull struct {
	FS
	// AwaitSpace is called between attempts. If it returns false, the next is the last.
	AwaitSpace func() bool
}

// WithoutRetry returns a file system that fails at once, for work that can be left undone.
func WithoutRetry(fs FS) FS {
	if p, ok := fs.(*RetryOnFull); ok {
		return p.FS
	}
	return fs
}

func (p *RetryOnFull) retry(attempt func() error) error {
	err := attempt()
	for again := true; again && IsDiskFull(err); err = attempt() {
		again = p.AwaitSpace()
	}
	return err
}

// Create implements FS.
func (p *RetryOnFull) Create(path string) (f File, err error) {
	if err := p.retry(func() error { f, err = p.FS.Create(path); return err }); err != nil {
		return nil, err
	}
	return retryingFile{f, p}, nil
}

// Open implements FS.
func (p *RetryOnFull) Open(path string) (File, error) {
	f, err := p.FS.Open(path)
	if err != nil {
		return nil, err
	}
	return retryingFile{f, p}, nil
}

// Rename implements FS.
func (p *RetryOnFull) Rename(oldPath, newPath string) error {
	return p.retry(func() error { return p.FS.Rename(oldPath, newPath) })
}

type retryingFile struct {
	File
	fs *RetryOnFull
}

func (f retryingFile) WriteAt(data []byte, offset int64) (n int, err error) {
	err = f.fs.retry(func() error { n, err = f.File.WriteAt(data, offset); return err })
	return n, err
}
