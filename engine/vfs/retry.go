package vfs

import (
	"errors"
	"syscall"
)

// IsDiskFull reports whether err is due to a full disk or an exhausted quota.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// RetryOnFull is a file system that retries creating, writing and renaming while the disk is full.
// It never retries a sync, because a second one may succeed although the data is gone.
type RetryOnFull struct {
	FS
	// AwaitSpace is called between attempts. If it returns false, one last attempt is made.
	AwaitSpace func() bool
}

// WithoutRetry returns fs without any RetryOnFull around it. It is for optional work, which should
// fail at once on a full disk.
func WithoutRetry(fs FS) FS {
	if p, ok := fs.(*RetryOnFull); ok {
		return p.FS
	}
	return fs
}

func (p *RetryOnFull) retry(attempt func() error) error {
	for {
		err := attempt()
		if !IsDiskFull(err) {
			return err
		}
		if !p.AwaitSpace() {
			return attempt()
		}
	}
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
