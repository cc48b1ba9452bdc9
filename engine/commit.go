package engine

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/goccy/go-json"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vfs"
)

// A commit file names synced segments that hold exactly the operations up to one
// sequence number:
//
//	commit = magic version:u32 json crc32c:u32
const (
	commitMagic   = "taut.cmt"
	commitVersion = 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// commit is the content of a commit file. Only pins changes once it is in the store, under the
// store's mutex.
type commit struct {
	History  History            `json:"History"`
	Segments []committedSegment `json:"Segments"`
	Docs     int                `json:"Docs"` // that are live

	name string
	size int64
	pins int
}

type committedSegment struct {
	Name    string `json:"Name"`
	Size    int64  `json:"Size"`
	Deletes []byte `json:"Deletes,omitempty"` // a roaring bitmap
}

func (c *commit) seqNo() int64 { return c.History.MaxSeqNo }

// names reports whether a segment is among the commit's.
func (c *commit) names(segment string) bool {
	return slices.ContainsFunc(c.Segments, func(entry committedSegment) bool { return entry.Name == segment })
}

func commitOf(s *segmentSet) (c *commit, err error) {
	c = &commit{History: s.history, Docs: s.LiveDocs()}
	for _, leaf := range s.Leaves {
		entry := committedSegment{Name: filepath.Base(leaf.Segment.Path()), Size: leaf.Segment.Size()}
		if leaf.Deletes != nil {
			deletes := leaf.Deletes.Bitmap()
			deletes.RunOptimize()
			if entry.Deletes, err = deletes.ToBytes(); err != nil {
				return nil, err
			}
		}
		c.Segments = append(c.Segments, entry)
	}
	return c, nil
}

func (c *commit) write(fs vfs.FS, dir string) error {
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	data := append(binary.LittleEndian.AppendUint32([]byte(commitMagic), commitVersion), body...)
	data = binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
	c.size = int64(len(data))
	return vfs.WriteAtomic(fs, filepath.Join(dir, c.name), data)
}

func readCommit(fs vfs.FS, dir, name string) (*commit, error) {
	path := filepath.Join(dir, name)
	data, err := vfs.ReadFile(fs, path)
	if err != nil {
		return nil, err
	}
	start, end := len(commitMagic)+4, len(data)-4
	if end < start || !bytes.HasPrefix(data, []byte(commitMagic)) ||
		crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, &vfs.CorruptError{Path: path, Reason: "checksum mismatch"}
	}
	if version := binary.LittleEndian.Uint32(data[len(commitMagic):]); version != commitVersion {
		return nil, &vfs.VersionError{Path: path, Found: version, Known: commitVersion}
	}
	c := &commit{name: name, size: int64(len(data))}
	return c, json.Unmarshal(data[start:end], c)
}

// open returns the commit as a snapshot, which the caller must Release.
func (c *commit) open(fs vfs.FS, dir string) (*segmentSet, error) {
	leaves := make([]search.Leaf, len(c.Segments))
	for i, entry := range c.Segments {
		leaf, err := entry.open(fs, dir)
		if err != nil {
			return nil, err
		}
		defer leaf.Segment.Release()
		leaves[i] = leaf
	}
	return newSegmentSet(leaves, c.History), nil
}

// open returns a leaf whose segment the caller must Release.
func (entry committedSegment) open(fs vfs.FS, dir string) (search.Leaf, error) {
	deletes, err := entry.deletes()
	if err != nil {
		return search.Leaf{}, err
	}
	path := filepath.Join(dir, entry.Name)
	s, err := segment.Open(fs, path)
	if errors.Is(err, os.ErrNotExist) {
		return search.Leaf{}, vfs.Missing(path)
	} else if err != nil {
		return search.Leaf{}, err
	}
	if size := s.Size(); size != entry.Size {
		s.Release()
		return search.Leaf{}, &vfs.CorruptError{Path: path, Offset: size, Reason: fmt.Sprintf("its commit gives it %d bytes", entry.Size)}
	}
	return search.Leaf{Segment: s, Deletes: segment.NewDocSet(deletes)}, nil
}

func (entry committedSegment) deletes() (*roaring.Bitmap, error) {
	deletes := roaring.New()
	if entry.Deletes == nil {
		return deletes, nil
	}
	return deletes, deletes.UnmarshalBinary(entry.Deletes)
}
