package repository

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"

	"github.com/goccy/go-json"
	"github.com/klauspost/compress/gzip"

	"github.com/taut-search/taut/engine/vfs"
)

const copyBufferSize = 512 << 10

// Blob is a file of the repository.
type Blob struct {
	Owner  string `json:"Owner"` // the UUID of the snapshot that stored it
	SHA256 string `json:"SHA256"`
	Size   int64  `json:"Size"`
	// Chunk, if not 0, says that the blob is cut into files of this size, of which the last may be shorter.
	Chunk int64 `json:"Chunk,omitempty"`
}

func (b Blob) path() string { return path.Join(dataDir, b.Owner, b.SHA256) }

// chunks visits the name and size of each of the blob's files. A name includes the size of the
// chunks, so that the files of a blob that is stored twice can never be mixed up.
func (b Blob) chunks(yield func(name string, size int64) bool) {
	if b.Chunk == 0 {
		yield(b.path(), b.Size)
		return
	}
	for offset := int64(0); offset < b.Size; offset += b.Chunk {
		if !yield(fmt.Sprintf("%s.%d.%d", b.path(), b.Chunk, offset/b.Chunk), min(b.Chunk, b.Size-offset)) {
			return
		}
	}
}

// Digest returns a stream's size and SHA-256 as a Blob without an owner.
func Digest(from io.Reader) (Blob, error) {
	hash := sha256.New()
	size, err := io.CopyBuffer(hash, struct{ io.Reader }{from}, make([]byte, copyBufferSize))
	return Blob{SHA256: hex.EncodeToString(hash.Sum(nil)), Size: size}, err
}

// Put durably stores a blob for a snapshot that is being taken.
func (r *Repository) Put(owner string, from io.Reader) (Blob, error) {
	limit := chunkSize.Get(r.Settings)
	if limit <= 0 {
		limit = math.MaxInt64
	}
	hash := sha256.New()
	source := bufio.NewReaderSize(io.TeeReader(from, hash), copyBufferSize)
	b := Blob{Owner: owner}
	var staged []string
	for {
		name, err := r.stage(func(f *os.File) error {
			size, err := io.CopyBuffer(struct{ io.Writer }{f}, io.LimitReader(source, limit), make([]byte, min(limit, copyBufferSize)))
			b.Size += size
			return err
		})
		staged = append(staged, name)
		if err != nil {
			return b, err // the next Writer removes the earlier chunks
		}
		if _, err := source.Peek(1); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return b, err
		}
		b.Chunk = limit
	}
	b.SHA256 = hex.EncodeToString(hash.Sum(nil))
	for name := range b.chunks {
		if err := r.place(staged[0], name); err != nil {
			return b, err
		}
		staged = staged[1:]
	}
	return b, nil
}

// Get copies a blob to a writer. Damage is reported only after all bytes have been written.
func (r *Repository) Get(b Blob, to io.Writer) error {
	hash, buffer := sha256.New(), make([]byte, copyBufferSize)
	for name := range b.chunks {
		f, err := r.root.Open(name)
		if err != nil {
			return err
		}
		_, err = io.CopyBuffer(io.MultiWriter(to, hash), struct{ io.Reader }{f}, buffer)
		_ = f.Close()
		if err != nil {
			return err
		}
	}
	if hex.EncodeToString(hash.Sum(nil)) != b.SHA256 {
		return &vfs.CorruptError{Path: b.path(), Reason: "the checksum does not match"}
	}
	return nil
}

// Check returns an error unless the blob exists and has the right size.
func (r *Repository) Check(b Blob) error {
	_, err := r.modified(b)
	return err
}

// modified checks the sizes of a blob's files, and returns the latest of their modification times.
func (r *Repository) modified(b Blob) (latest int64, err error) {
	latest = math.MinInt64
	for name, size := range b.chunks {
		info, err := r.root.Stat(name)
		if err != nil {
			return 0, err
		}
		if info.Size() != size {
			return 0, &vfs.CorruptError{Path: name, Offset: min(info.Size(), size), Reason: "the size has changed"}
		}
		latest = max(latest, info.ModTime().UnixNano())
	}
	return latest, nil
}

// File returns the File for a blob that is known to be intact, with the blob's current modification
// time.
func (r *Repository) File(name string, b Blob) (File, error) {
	modified, err := r.modified(b)
	return File{Name: name, Blob: b, Modified: modified}, err
}

// IsIntact reports whether another snapshot may share a file. It reads the file only if its
// modification time has changed.
func (r *Repository) IsIntact(f File) bool {
	modified, err := r.modified(f.Blob)
	return err == nil && (modified == f.Modified || r.Get(f.Blob, io.Discard) == nil)
}

// PutValue stores a value as a blob.
func (r *Repository) PutValue(owner string, value any) (Blob, error) {
	level := gzip.NoCompression
	if compress.Get(r.Settings) {
		level = gzip.BestSpeed
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, level)
	if err := json.NewEncoder(w).Encode(value); err != nil {
		return Blob{}, err
	}
	if err := w.Close(); err != nil {
		return Blob{}, err
	}
	return r.Put(owner, &packed)
}

// GetValue reverses PutValue.
func (r *Repository) GetValue(b Blob, value any) error {
	var packed bytes.Buffer
	if err := r.Get(b, &packed); err != nil {
		return err
	}
	unpacked, err := gzip.NewReader(&packed)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(unpacked)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}
