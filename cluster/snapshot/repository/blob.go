package repository

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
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
}

func (b Blob) path() string { return path.Join(dataDir, b.Owner, b.SHA256) }

// Digest copies a stream, and returns its size and SHA-256 as a Blob without an owner.
func Digest(to io.Writer, from io.Reader) (Blob, error) {
	hash := sha256.New()
	size, err := io.CopyBuffer(io.MultiWriter(to, hash), struct{ io.Reader }{from}, make([]byte, copyBufferSize))
	return Blob{SHA256: hex.EncodeToString(hash.Sum(nil)), Size: size}, err
}

// Put durably stores a blob for a snapshot that is being taken.
func (r *Repository) Put(owner string, from io.Reader) (b Blob, err error) {
	staged, err := r.stage(func(f *os.File) (err error) {
		b, err = Digest(f, from)
		return err
	})
	b.Owner = owner
	if err != nil {
		return b, err
	}
	return b, r.place(staged, b.path())
}

// Get copies a blob to a writer. Damage is reported only after all bytes have been written.
func (r *Repository) Get(b Blob, to io.Writer) error {
	f, err := r.root.Open(b.path())
	if err != nil {
		return err
	}
	defer f.Close()
	found, err := Digest(to, f)
	if err == nil && found.SHA256 != b.SHA256 {
		return &vfs.CorruptError{Path: b.path(), Reason: "the checksum does not match"}
	}
	return err
}

// Check returns an error unless the blob exists and has the right size.
func (r *Repository) Check(b Blob) error {
	info, err := r.root.Stat(b.path())
	if err == nil && info.Size() != b.Size {
		return &vfs.CorruptError{Path: b.path(), Offset: min(info.Size(), b.Size), Reason: "the size has changed"}
	}
	return err
}

// File returns the File for a blob that is known to be intact, with the blob's current modification
// time.
func (r *Repository) File(name string, b Blob) (File, error) {
	info, err := r.root.Stat(b.path())
	if err != nil {
		return File{}, err
	}
	return File{Name: name, Blob: b, Modified: info.ModTime().UnixNano()}, nil
}

// IsIntact reports whether another snapshot may share a file. It reads the file only if its
// modification time has changed.
func (r *Repository) IsIntact(f File) bool {
	info, err := r.root.Stat(f.path())
	if err != nil || info.Size() != f.Size {
		return false
	}
	return info.ModTime().UnixNano() == f.Modified || r.Get(f.Blob, io.Discard) == nil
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
