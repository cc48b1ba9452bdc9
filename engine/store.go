package engine

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/translog"
	"github.com/taut-search/taut/engine/vfs"
)

const (
	segmentPrefix = "segment-"
	commitPrefix  = "commit-"
)

// store keeps a shard's commits, and removes a segment's file once neither the engine nor a commit
// uses it. Readers do not count, because a mapped file stays readable after it is removed.
//
// mu guards commits, their pins, users and lastNumber. Once the store is loaded there is always at
// least one commit. Each segment has one user for the engine, while it is current or being
// written, and one for each commit that names it. The atomic fields repeat what follows from
// commits, so that the write path needs no lock.
type store struct {
	fs  vfs.FS
	dir string

	checkpoint atomic.Int64
	trimFrom   atomic.Int64 // the least checkpoint that frees a commit
	committed  atomic.Int64 // the newest commit's sequence number

	mu         sync.Mutex
	commits    []*commit      // the oldest first
	users      map[string]int // by segment name
	lastNumber int64
}

func newStore(fs vfs.FS, dir string) *store {
	s := &store{fs: fs, dir: dir, users: map[string]int{}}
	s.checkpoint.Store(math.MinInt64)
	return s
}

// numberOf reads the name of a commit or of a segment.
func numberOf(name, prefix string) (number int64, ok bool) {
	digits, hasPrefix := strings.CutPrefix(name, prefix)
	number, err := strconv.ParseInt(digits, 10, 64)
	return number, hasPrefix && err == nil
}

// storeNumberOf returns the number in the name of a commit or a segment, and else zero.
func storeNumberOf(name string) int64 {
	for _, prefix := range []string{commitPrefix, segmentPrefix} {
		if number, ok := numberOf(name, prefix); ok {
			return number
		}
	}
	return 0
}

// load reads the folder's commits.
func (s *store) load() error {
	names, err := s.fs.List(s.dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if slices.Contains(names, salvagedName) {
		return interruptedSalvage(s.dir)
	}
	for _, name := range names {
		s.lastNumber = max(s.lastNumber, storeNumberOf(name))
		if _, isCommit := numberOf(name, commitPrefix); !isCommit {
			continue
		}
		c, err := readCommit(s.fs, s.dir, name)
		if err != nil {
			return err
		}
		s.commits = append(s.commits, c)
	}
	switch {
	case len(s.commits) > 0:
		return nil
	case slices.ContainsFunc(names, s.isUsedLog): // a log is used only once there is a commit
		return vfs.Missing(filepath.Join(s.dir, commitPrefix+"*"))
	}
	return fmt.Errorf("%s: %w", s.dir, ErrNoCommit)
}

func (s *store) isUsedLog(name string) bool {
	_, isLog := numberOf(name, translog.NamePrefix)
	return isLog && !translog.IsUnused(s.fs, filepath.Join(s.dir, name))
}

// verifyLog checks that the translog leads on, whole, from each commit. A flush
// starts a new file of it before it writes the commit.
func (s *store) verifyLog() error {
	starts := make([]int64, len(s.commits))
	for i, c := range s.commits {
		starts[i] = c.seqNo() + 1
	}
	return translog.Verify(s.fs, s.dir, starts)
}

// rollBack durably drops the commits that hold operations after a sequence number.
func (s *store) rollBack(seqNo int64) error {
	if s.commits[0].seqNo() > seqNo {
		return fmt.Errorf("%w: the oldest commit is past %d", ErrHistoryGone, seqNo)
	}
	for ; s.newest().seqNo() > seqNo; s.commits = s.commits[:len(s.commits)-1] {
		if err := s.fs.Remove(filepath.Join(s.dir, s.newest().name)); err != nil {
			return err
		}
	}
	// Also when nothing was dropped: the last process may have died before it
	// synced the names that are about to be relied on.
	return s.fs.SyncDir(s.dir)
}

// start counts the users of each segment, with the engine on the newest commit,
// and removes what a crash left behind. The translog must have been verified: it
// holds every operation of a segment that no commit names.
func (s *store) start() error {
	for _, c := range append(slices.Clip(s.commits), s.newest()) {
		for _, entry := range c.Segments {
			s.users[entry.Name]++
		}
	}
	s.commitsChanged()
	names, err := s.fs.List(s.dir)
	for _, name := range names {
		if strings.HasSuffix(name, vfs.TempSuffix) || strings.HasPrefix(name, segmentPrefix) && s.users[name] == 0 {
			err = errors.Join(err, s.fs.Remove(filepath.Join(s.dir, name)))
		}
	}
	if err != nil {
		return err
	}
	// The removals must be durable. The sequence numbers in those segments may be used again, and a salvage
	// must then not find the old documents.
	return s.fs.SyncDir(s.dir)
}

func (s *store) newest() *commit { return s.commits[len(s.commits)-1] }

func (s *store) commitsChanged() {
	s.committed.Store(s.newest().seqNo())
	s.trimFrom.Store(math.MaxInt64)
	if len(s.commits) > 1 && s.commits[0].pins == 0 {
		s.trimFrom.Store(s.commits[1].seqNo())
	}
}

func (s *store) newName(prefix string) string {
	s.lastNumber++
	return fmt.Sprintf("%s%012d", prefix, s.lastNumber)
}

// newSegment returns the path for a new segment, with the engine as its user.
func (s *store) newSegment() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := s.newName(segmentPrefix)
	s.users[name] = 1
	return filepath.Join(s.dir, name)
}

// release drops one user of a segment, named by its path or its name.
func (s *store) release(segment string) error {
	name := filepath.Base(segment)
	s.mu.Lock()
	s.users[name]--
	unused := s.users[name] == 0
	if unused {
		delete(s.users, name)
	}
	s.mu.Unlock()
	if !unused {
		return nil
	}
	if err := s.fs.Remove(filepath.Join(s.dir, name)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// prepare names a commit and makes it a user of its segments. It returns those
// that need a sync, and false if the newest commit already says the same.
func (s *store) prepare(c *commit) (unsynced []string, differs bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var last []committedSegment
	if len(s.commits) > 0 {
		last, differs = s.newest().Segments, s.newest().seqNo() != c.seqNo()
	}
	for _, entry := range c.Segments {
		if !slices.ContainsFunc(last, func(synced committedSegment) bool { return synced.Name == entry.Name }) {
			unsynced = append(unsynced, entry.Name)
		}
	}
	if len(s.commits) > 0 && !differs && len(unsynced) == 0 && len(last) == len(c.Segments) {
		return nil, false
	}
	c.name = s.newName(commitPrefix)
	for _, entry := range c.Segments {
		s.users[entry.Name]++
	}
	return unsynced, true
}

// add makes a prepared commit durable. After an error it may be on disk all the
// same, so its segments are never released.
func (s *store) add(c *commit, unsynced []string) error {
	for _, name := range unsynced {
		if err := vfs.SyncFile(s.fs, filepath.Join(s.dir, name)); err != nil {
			return err
		}
	}
	if len(unsynced) > 0 { // The segments' names must be durable before the commit that refers to them is.
		if err := s.fs.SyncDir(s.dir); err != nil {
			return err
		}
	}
	if err := c.write(s.fs, s.dir); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commits = append(s.commits, c)
	s.commitsChanged()
	return nil
}

// trim drops the commits that no rollback or Pin can need, and returns the
// sequence number of the oldest that is left.
func (s *store) trim() (oldest int64, err error) {
	s.mu.Lock()
	var dropped []*commit
	for s.trimFrom.Load() <= s.checkpoint.Load() && len(s.commits) > 1 && s.commits[0].pins == 0 {
		dropped, s.commits = append(dropped, s.commits[0]), s.commits[1:]
		s.commitsChanged()
	}
	oldest = s.commits[0].seqNo()
	s.mu.Unlock()
	for _, c := range dropped {
		// The commit must be gone for good before anything that it needs is.
		if err := errors.Join(s.fs.Remove(filepath.Join(s.dir, c.name)), s.fs.SyncDir(s.dir)); err != nil {
			return 0, err
		}
		for _, entry := range c.Segments {
			err = errors.Join(err, s.release(entry.Name))
		}
	}
	return oldest, err
}
