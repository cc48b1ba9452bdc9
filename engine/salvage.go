package engine

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/translog"
	"github.com/taut-search/taut/engine/vfs"
)

// salvagedName is the file that holds a salvage's new commit until the old files
// have been moved aside. While it exists the shard does not open.
const salvagedName = "salvaged"

// Report is what Salvage found, and what it drops or would drop.
type Report struct {
	// Damage has an entry for each file that is missing or not whole. If it is empty, Salvage changes nothing.
	Damage []*vfs.CorruptError
	// SetAside names the files that leave the folder. What could be read of them is saved in new ones.
	SetAside []string
	// Docs counts the live documents that the shard keeps, nested ones included.
	Docs int64
	// LostDocs counts the committed documents of lost segments that no other file holds.
	LostDocs int64
	// LostOps counts the writes and deletes after the commit that cannot be read.
	LostOps int64
	// MayLoseMore says that the commit or the end of the translog is lost. Then the
	// counts are lower bounds, and documents that were deleted may be back.
	MayLoseMore bool
}

// Salvage makes the folder of a shard that is not open fit to open again. Without
// apply it only reports. With apply it saves each sound segment and each readable
// operation, and moves the other files to setAsideDir, which must be on the same
// file system. It deletes nothing, and leaves a sound shard as it is. If it is
// interrupted, a second call finishes the work.
//
// The salvaged shard has a history that it shares with no other copy, so others
// recover from it by files.
//
// NewParser is given the newest readable schema for operations whose own is lost,
// and the zero Schema if none is readable.
func Salvage(config Config, setAsideDir string, apply bool) (Report, error) {
	pending, err := readCommit(config.FS, config.Dir, salvagedName)
	if err == nil {
		return resumeSalvage(config, pending, setAsideDir, apply)
	}
	found := VerifyAll(config.FS, config.Dir)
	if errors.Is(found, ErrNoCommit) && hasSegments(config) {
		found = vfs.Missing(filepath.Join(config.Dir, commitPrefix+"*"))
	}
	damage, isCorrupt := errors.AsType[*vfs.CorruptError](found)
	if !isCorrupt {
		return Report{}, found
	}

	s, err := newSalvage(config, apply)
	if err != nil {
		return Report{}, err
	}
	defer s.release()
	var c *commit
	err = fault.Guard(func() (err error) {
		c, err = s.run()
		return err
	})
	if err != nil {
		return Report{}, err
	}
	s.noteDamage(damage)
	s.report.SetAside, err = filesOutside(config, c)
	if err != nil || !apply {
		return s.report, err
	}
	if err := writeSalvaged(config, c); err != nil {
		return s.report, err
	}
	return s.report, installSalvaged(config, c, setAsideDir)
}

func hasSegments(config Config) bool {
	names, _ := config.FS.List(config.Dir) // a folder that cannot be listed has nothing to save
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, segmentPrefix) })
}

func interruptedSalvage(dir string) *vfs.CorruptError {
	return &vfs.CorruptError{Path: filepath.Join(dir, salvagedName), Reason: "a repair was interrupted, and must be run again"}
}

func resumeSalvage(config Config, c *commit, setAsideDir string, apply bool) (report Report, err error) {
	report = Report{Damage: []*vfs.CorruptError{interruptedSalvage(config.Dir)}, Docs: int64(c.Docs)}
	report.SetAside, err = filesOutside(config, c)
	if err != nil || !apply {
		return report, err
	}
	return report, installSalvaged(config, c, setAsideDir)
}

// unsharedHistory returns a history whose operations all have a term that no
// primary and no other salvage uses.
func unsharedHistory(maxSeqNo int64) History {
	const terms = 1 << 52
	return History{Epochs: []Epoch{{Term: -1 - rand.Int64N(terms), FirstSeqNo: 0}}, MaxSeqNo: maxSeqNo}
}

// filesOutside names the engine's files that a commit does not use.
func filesOutside(config Config, c *commit) ([]string, error) {
	names, err := config.FS.List(config.Dir)
	return slices.DeleteFunc(names, func(name string) bool {
		prefix, _, _ := strings.Cut(name, "-")
		isOurs := slices.Contains([]string{commitPrefix, segmentPrefix, translog.NamePrefix}, prefix+"-")
		return !isOurs || c.names(name)
	}), err
}

// writeSalvaged durably records the salvaged commit. After that, a second Salvage does not search
// again, and only installs it.
func writeSalvaged(config Config, c *commit) error {
	for _, entry := range c.Segments {
		if err := vfs.SyncFile(config.FS, filepath.Join(config.Dir, entry.Name)); err != nil {
			return err
		}
	}
	if err := config.FS.SyncDir(config.Dir); err != nil {
		return err
	}
	c.name = salvagedName
	return c.write(config.FS, config.Dir)
}

// installSalvaged replaces all else by the salvaged commit and an empty translog.
// Each step can be repeated.
func installSalvaged(config Config, c *commit, setAsideDir string) error {
	fs := config.FS
	names, err := filesOutside(config, c)
	if err != nil {
		return err
	}
	if err := setAside(fs, config.Dir, names, setAsideDir); err != nil {
		return err
	}
	log, err := translog.Create(fs, config.Dir, c.seqNo()+1)
	if err != nil {
		return err
	}
	if err := log.Close(); err != nil {
		return err
	}
	s := newStore(fs, config.Dir)
	for _, entry := range c.Segments {
		s.lastNumber = max(s.lastNumber, generationOf(entry.Name))
	}
	if err := fs.Rename(filepath.Join(config.Dir, salvagedName), filepath.Join(config.Dir, s.newName(commitPrefix))); err != nil {
		return err
	}
	return fs.SyncDir(config.Dir)
}

// setAside moves files without replacing any that an earlier salvage left.
func setAside(fs vfs.FS, from string, names []string, to string) error {
	if err := fs.MkdirAll(to); err != nil {
		return err
	}
	taken, err := fs.List(to)
	if err != nil {
		return err
	}
	for _, name := range names {
		free := name
		for n := 1; slices.Contains(taken, free); n++ {
			free = name + "." + strconv.Itoa(n)
		}
		if err := fs.Rename(filepath.Join(from, name), filepath.Join(to, free)); err != nil {
			return err
		}
	}
	if err := fs.SyncDir(to); err != nil {
		return err
	}
	return fs.SyncDir(from)
}
