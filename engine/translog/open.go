package translog

import (
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/engine/vfs"
)

// Create starts an empty log whose first operation will have the given number.
func Create(fs vfs.FS, dir string, first int64) (*Log, error) {
	g, err := createGeneration(fs, dir, first)
	if err != nil {
		return nil, err
	}
	l := &Log{fs: fs, dir: dir, generations: []*generation{g}, next: first}
	l.synced.Store(first - 1)
	return l, nil
}

// Open opens the files of a log. Recover must follow before anything else.
func Open(fs vfs.FS, dir string) (*Log, error) {
	names, err := listFiles(fs, dir)
	if err != nil {
		return nil, err
	}
	l := &Log{fs: fs, dir: dir}
	for _, name := range names {
		g, err := openGeneration(fs, filepath.Join(dir, name))
		if err != nil {
			return nil, errors.Join(err, l.Close())
		}
		l.generations = append(l.generations, g)
	}
	if len(l.generations) == 0 {
		return nil, vfs.Missing(filepath.Join(dir, NamePrefix+"*"))
	}
	return l, nil
}

// listFiles returns the names of a log's files, in order.
func listFiles(fs vfs.FS, dir string) ([]string, error) {
	names, err := fs.List(dir)
	return slices.DeleteFunc(names, func(name string) bool {
		_, isOurs := firstSeqNoOf(name)
		return !isOurs
	}), err
}

// firstSeqNoOf reads the name of a log's file.
func firstSeqNoOf(name string) (first int64, ok bool) {
	digits, hasPrefix := strings.CutPrefix(name, NamePrefix)
	first, err := strconv.ParseInt(digits, 10, 64)
	return first, hasPrefix && err == nil
}

// IsUnused reports whether a file is that of a log which has never had an operation.
func IsUnused(fs vfs.FS, path string) bool {
	g, err := openGeneration(fs, path)
	if err != nil {
		return false
	}
	defer g.file.Close()
	return g.first == 0 && g.length == headerLength
}

// Recover replays the operations numbered from..to, as far as they exist, and
// durably drops a torn tail and whatever follows to. A crash in it leaves a log
// that still has no gaps.
func (l *Log) Recover(from, to int64, replay func(*Batch) error) error {
	start := l.indexOf(from)
	if start < 0 {
		return vfs.Missing(pathOf(l.dir, from))
	}
	for l.last().first-1 > to {
		if err := l.dropLast(); err != nil {
			return err
		}
	}
	l.next = l.generations[start].first
	for _, g := range l.generations[start:] {
		if g.first != l.next {
			return vfs.Missing(pathOf(l.dir, l.next))
		}
		s := scanner{generation: g, end: g.length, from: from, to: to, visit: replay}
		if err := s.run(); err != nil {
			return err
		}
		l.next = s.next
		if s.offset < g.synced && s.next <= to || s.next < from {
			return g.corrupt(s.offset, "a synced operation is damaged or missing")
		}
		if g == l.last() {
			l.synced.Store(l.next - 1)
			return g.cut(s.offset)
		}
		if g.continued {
			continue
		}
		if err := g.markContinued(g.synced); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) dropLast() error {
	g := l.last()
	if err := l.generations[len(l.generations)-2].unmarkContinued(); err != nil {
		return err
	}
	l.generations = l.generations[:len(l.generations)-1]
	if err := errors.Join(g.file.Close(), l.fs.Remove(g.path)); err != nil {
		return err
	}
	return l.fs.SyncDir(l.dir)
}
