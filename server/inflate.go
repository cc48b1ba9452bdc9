package server

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/taut-search/taut/compat"
)

// inflater has a function read what some compressed bytes stand for.
type inflater func(packed []byte, read func(io.Reader) error) error

// inflaterFor returns nil for a body that is not compressed. As in Elasticsearch, that includes a
// label that names no compression, such as a character set.
func inflaterFor(encoding []byte) (inflater, error) {
	switch strings.ToLower(string(encoding)) {
	case "gzip", "x-gzip":
		return inflateGzip, nil
	case "deflate", "x-deflate":
		return inflateZlib, nil
	case "br", "compress", "snappy", "zstd":
		return nil, compat.Errorf(http.StatusUnsupportedMediaType, "illegal_argument_exception",
			"Content-Encoding [%s] is not supported", encoding)
	}
	return nil, nil
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func inflateGzip(packed []byte, read func(io.Reader) error) error {
	stream, source := gzipReaders.Get().(*gzip.Reader), bytes.NewReader(packed)
	defer gzipReaders.Put(stream)
	defer source.Reset(nil) // or the pool would keep the bytes
	if err := stream.Reset(source); err != nil {
		return unreadable(err)
	}
	return read(stream)
}

func inflateZlib(packed []byte, read func(io.Reader) error) error {
	stream, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return unreadable(err)
	}
	return read(stream)
}

// inflatedAtOnce holds most bulks, and fits into a pooled buffer.
const inflatedAtOnce = 15 << 20

// inflate fills the body from its packed form. Past inflatedAtOnce it only counts,
// and starts again if the length is allowed, so a bomb never gets the memory that it asks for.
func (b *bodyReader) inflate(x *exchange, open inflater) error {
	var length int64
	err := open(x.packed, func(stream io.Reader) error {
		if err := b.readUpTo(x, stream, min(inflatedAtOnce, b.maxLength)); err != nil {
			return err
		}
		rest, err := io.Copy(io.Discard, io.LimitReader(stream, b.maxLength+1-int64(len(x.body))))
		length = int64(len(x.body)) + rest
		if err != nil {
			return unreadable(err)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case length > b.maxLength:
		return b.tooLong()
	case length == int64(len(x.body)):
		return nil
	}
	x.body = nil
	if err := b.reserve(x, int(length)); err != nil {
		return err
	}
	return open(x.packed, func(stream io.Reader) error {
		x.body = x.body[:length]
		_, err := io.ReadFull(stream, x.body)
		return err
	})
}
