// Package vfs is the file system as the engine sees it. OS is the real one;
// Mem loses unsynced data on demand, so that tests can cut the power.
package vfs

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"syscall"
)

// FS is a file system with POSIX's durability rules: a file's bytes last once
// it is synced, and its name once its directory is.
type FS interface {
	// Create makes an empty file, in place of any that has the name.
	Create(path string) (File, error)
	// Open opens an existing file for reading and writing.
	Open(path string) (File, error)
	// Map maps a whole file read-only. The mapping outlives the file's removal.
	Map(path string) (Mapping, error)
	Remove(path string) error
	// RemoveAll durably removes a directory tree, if it exists.
	RemoveAll(path string) error
	Rename(oldPath, newPath string) error
	// MkdirAll durably makes a directory and its parents.
	MkdirAll(path string) error
	// List returns the sorted names in a directory.
	List(dir string) ([]string, error)
	SyncDir(dir string) error
}

// File is an open file. It is safe for concurrent use.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	Sync() error
}

// Mapping is a file in memory. Touching its bytes after Close is fatal.
type Mapping interface {
	Bytes() []byte
	io.Closer
}

// CorruptError says that a file does not hold what was written to it.
type CorruptError struct {
	Path   string
	Offset int64
	Reason string
	Cause  error // of a read that failed, or nil
}

// Unreadable returns a CorruptError if the error of a read shows that bytes which were
// written are gone: the disk cannot deliver them, or the file ends before them.
// It returns any other error as it is.
func Unreadable(path string, offset int64, err error) error {
	if errors.Is(err, syscall.EIO) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &CorruptError{Path: path, Offset: offset, Reason: "it cannot be read: " + err.Error(), Cause: err}
	}
	return err
}

func (e *CorruptError) Unwrap() error { return e.Cause }

const reasonMissing = "the file is missing"

// Missing returns the CorruptError of a file that must exist and does not.
func Missing(path string) error { return &CorruptError{Path: path, Reason: reasonMissing} }

func (e *CorruptError) Error() string {
	if e.Reason == reasonMissing {
		return e.Path + " is missing"
	}
	return fmt.Sprintf("%s is corrupt at byte %d: %s", e.Path, e.Offset, e.Reason)
}

// VersionError says that a file was written by a later release.
type VersionError struct {
	Path         string
	Found, Known uint32
	// Part, if not empty, describes what is unknown in a file whose format is known.
	Part string
}

func (e *VersionError) Error() string {
	if e.Part != "" {
		return fmt.Sprintf("%s has %s, which only a later release of taut reads", e.Path, e.Part)
	}
	return fmt.Sprintf("%s has format version %d, but this release of taut reads only up to %d", e.Path, e.Found, e.Known)
}

// ReadFile returns the whole of a file.
func ReadFile(fs FS, path string) ([]byte, error) {
	f, err := fs.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	n, err := io.ReadFull(io.NewSectionReader(f, 0, size), data)
	return data, Unreadable(path, int64(n), err)
}

// TempSuffix ends the name of a file that WriteAtomic has not finished.
const TempSuffix = ".tmp"

// WriteAtomic durably replaces a file: after a crash it is the old or the new.
// After an error it may be either, too.
func WriteAtomic(fs FS, path string, data []byte) error {
	f, err := fs.Create(path + TempSuffix)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(data, 0); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	if err := fs.Rename(path+TempSuffix, path); err != nil {
		return err
	}
	return fs.SyncDir(filepath.Dir(path))
}

// SyncFile syncs a file that is not open.
func SyncFile(fs FS, path string) error {
	f, err := fs.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
