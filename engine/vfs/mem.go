package vfs

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Op names a file operation, for fault injection.
type Op string

// The operations that can be made to fail.
const (
	OpCreate   Op = "create"
	OpOpen     Op = "open"
	OpRead     Op = "read"
	OpWrite    Op = "write"
	OpTruncate Op = "truncate"
	OpSync     Op = "sync"
	OpSyncDir  Op = "syncdir"
	OpRemove   Op = "remove"
	OpRename   Op = "rename"
	OpMkdir    Op = "mkdir"
)

// Mem is a file system in memory that tracks what has been synced. It is safe for concurrent use.
type Mem struct {
	fault atomic.Pointer[func(Op, string) error]

	mu      sync.Mutex // guards the maps and every inode
	dirs    map[string]bool
	names   map[string]*inode
	durable map[string]*inode // the names as of each directory's last sync
}

type inode struct{ data, synced []byte }

// NewMem returns an empty file system.
func NewMem() *Mem {
	return &Mem{dirs: map[string]bool{".": true, "/": true}, names: map[string]*inode{}, durable: map[string]*inode{}}
}

// SetFault installs a hook that runs before each operation, with no lock held.
// An error from it fails the operation. Nil removes the hook.
func (m *Mem) SetFault(hook func(op Op, path string) error) { m.fault.Store(&hook) }

// do runs one operation under the lock, unless the fault hook fails it.
func (m *Mem) do(op Op, path string, body func(path string) error) (err error) {
	if hook := m.fault.Load(); hook != nil && *hook != nil {
		err = (*hook)(op, path)
	}
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		err = body(filepath.Clean(path))
	}
	if err != nil {
		return &fs.PathError{Op: string(op), Path: path, Err: err}
	}
	return nil
}

func (m *Mem) existing(op Op, path string, body func(path string, n *inode)) error {
	return m.do(op, path, func(path string) error {
		n := m.names[path]
		if n == nil {
			return fs.ErrNotExist
		}
		body(path, n)
		return nil
	})
}

func (m *Mem) Create(path string) (f File, err error) {
	err = m.do(OpCreate, path, func(path string) error {
		if !m.dirs[filepath.Dir(path)] {
			return fs.ErrNotExist
		}
		m.names[path] = &inode{}
		f = &memFile{fs: m, path: path, inode: m.names[path]}
		return nil
	})
	return f, err
}

func (m *Mem) Open(path string) (f File, err error) {
	err = m.existing(OpOpen, path, func(path string, n *inode) { f = &memFile{fs: m, path: path, inode: n} })
	return f, err
}

func (m *Mem) Map(path string) (mapping Mapping, err error) {
	err = m.existing(OpOpen, path, func(_ string, n *inode) { mapping = wipedMapping(slices.Clip(bytes.Clone(n.data))) })
	return mapping, err
}

// wipedMapping clears itself when closed, so that a later use shows in tests.
type wipedMapping []byte

func (m wipedMapping) Bytes() []byte { return m }
func (m wipedMapping) Close() error  { clear(m); return nil }

func (m *Mem) Remove(path string) error {
	return m.existing(OpRemove, path, func(path string, _ *inode) { delete(m.names, path) })
}

func (m *Mem) RemoveAll(path string) error {
	return m.do(OpRemove, path, func(root string) error {
		inside := func(path string) bool { return path == root || strings.HasPrefix(path, root+"/") }
		maps.DeleteFunc(m.dirs, func(path string, _ bool) bool { return inside(path) })
		maps.DeleteFunc(m.names, func(path string, _ *inode) bool { return inside(path) })
		maps.DeleteFunc(m.durable, func(path string, _ *inode) bool { return inside(path) })
		return nil
	})
}

func (m *Mem) Rename(oldPath, newPath string) error {
	return m.existing(OpRename, oldPath, func(path string, n *inode) {
		delete(m.names, path)
		m.names[filepath.Clean(newPath)] = n
	})
}

func (m *Mem) MkdirAll(path string) error {
	return m.do(OpMkdir, path, func(path string) error {
		for ; !m.dirs[path]; path = filepath.Dir(path) {
			m.dirs[path] = true
		}
		return nil
	})
}

func (m *Mem) List(dir string) (names []string, err error) {
	err = m.do(OpRead, dir, func(dir string) error {
		if !m.dirs[dir] {
			return fs.ErrNotExist
		}
		for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(m.dirs)), maps.Keys(m.names)) {
			if path != dir && filepath.Dir(path) == dir {
				names = append(names, filepath.Base(path))
			}
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

func (m *Mem) SyncDir(dir string) error {
	return m.do(OpSyncDir, dir, func(dir string) error {
		maps.DeleteFunc(m.durable, func(path string, _ *inode) bool { return filepath.Dir(path) == dir })
		for path, n := range m.names {
			if filepath.Dir(path) == dir {
				m.durable[path] = n
			}
		}
		return nil
	})
}

type memFile struct {
	fs     *Mem
	path   string
	closed bool
	*inode
}

func (f *memFile) do(op Op, body func()) error {
	return f.fs.do(op, f.path, func(string) error {
		if f.closed {
			return fs.ErrClosed
		}
		body()
		return nil
	})
}

func (f *memFile) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.do(OpRead, func() { n = copy(p, f.data[min(offset, int64(len(f.data))):]) })
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *memFile) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.do(OpWrite, func() {
		f.resize(max(len(f.data), int(offset)+len(p)))
		n = copy(f.data[offset:], p)
	})
	return n, err
}

func (f *memFile) Size() (size int64, err error) {
	err = f.do(OpRead, func() { size = int64(len(f.data)) })
	return size, err
}

func (f *memFile) Truncate(size int64) error {
	return f.do(OpTruncate, func() { f.resize(int(size)) })
}

func (f *memFile) Sync() error {
	return f.do(OpSync, func() { f.synced = append(f.synced[:0], f.data...) })
}

func (f *memFile) Close() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	f.closed = true
	return nil
}

func (n *inode) resize(size int) {
	n.data = append(n.data, make([]byte, max(0, size-len(n.data)))...)[:size]
}
