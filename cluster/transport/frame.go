package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/taut-search/taut/engine/memory"
)

// A connection for calls carries frames, in both directions:
//
//	frame = length:u32 crc32c:u32 body
//	body  = kind:u8 call:u64 (length:u32 bytes)*
//
// A request's parts are its header, its message and the message's blobs. A
// response has no header, and a failure has only a compat.Error.
type frame struct {
	kind  frameKind
	call  uint64
	parts [][]byte

	size    int   // of the body, if it was received
	refusal error // set if there was no memory for the parts, which were then passed over
}

type frameKind uint8

const (
	requestFrame frameKind = iota
	responseFrame
	failureFrame
	cancelFrame
	heartbeatFrame
)

const (
	// MaxMessageSize bounds one request or response.
	MaxMessageSize = 1 << 30
	// maxInitialAllocation bounds how much is allocated for a frame before its bytes arrive, as its
	// length may be damaged.
	maxInitialAllocation = 16 << 20

	frameHeadSize = 8
	bodyHeadSize  = 9
)

var (
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	errBadFrame = errors.New("received a damaged frame")
)

// encode copies the frame into a new buffer.
func (f frame) encode() ([]byte, error) {
	size := bodyHeadSize
	for _, part := range f.parts {
		size += 4 + len(part)
	}
	if size > MaxMessageSize {
		return nil, fmt.Errorf("a message of %d bytes is over the limit of %d between nodes", size, MaxMessageSize)
	}
	buf := make([]byte, frameHeadSize, frameHeadSize+size)
	buf = binary.BigEndian.AppendUint64(append(buf, byte(f.kind)), f.call)
	for _, part := range f.parts {
		buf = append(binary.BigEndian.AppendUint32(buf, uint32(len(part))), part...)
	}
	binary.BigEndian.PutUint32(buf, uint32(size))
	binary.BigEndian.PutUint32(buf[4:], crc32.Checksum(buf[frameHeadSize:], castagnoli))
	return buf, nil
}

// reserveFunc is asked before so many more bytes are allocated for a call's frame.
type reserveFunc func(call uint64, bytes int) error

// readFrame returns the next frame, whose parts belong to the caller. A frame that is refused its
// memory is read to its end, so the connection stays usable.
func readFrame(r io.Reader, reserve reserveFunc) (frame, error) {
	var head [frameHeadSize + bodyHeadSize]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return frame{}, err
	}
	size, checksum := int(binary.BigEndian.Uint32(head[:])), binary.BigEndian.Uint32(head[4:])
	if size < bodyHeadSize || size > MaxMessageSize {
		return frame{}, errBadFrame
	}
	body := head[frameHeadSize:]
	f := frame{kind: frameKind(body[0]), call: binary.BigEndian.Uint64(body[1:]), size: size}
	for len(body) < size {
		read := len(body)
		more := min(size-read, max(read, maxInitialAllocation))
		if size > memory.Small {
			f.refusal = reserve(f.call, more)
		}
		if f.refusal != nil {
			return f, skipBody(r, body, size, checksum)
		}
		body = slices.Grow(body, more)[:read+more]
		if _, err := io.ReadFull(r, body[read:]); err != nil {
			return frame{}, err
		}
	}
	if crc32.Checksum(body, castagnoli) != checksum {
		return frame{}, errBadFrame
	}
	return parseParts(f, body[bodyHeadSize:])
}

// skipBody reads and checks what is left of a body, without keeping it.
func skipBody(r io.Reader, begun []byte, size int, checksum uint32) error {
	sum := crc32.New(castagnoli)
	sum.Write(begun)
	if _, err := io.CopyN(sum, r, int64(size-len(begun))); err != nil {
		return err
	}
	if sum.Sum32() != checksum {
		return errBadFrame
	}
	return nil
}

func parseParts(f frame, rest []byte) (frame, error) {
	for len(rest) > 0 {
		if len(rest) < 4 || int(binary.BigEndian.Uint32(rest)) > len(rest)-4 {
			return frame{}, errBadFrame
		}
		end := 4 + int(binary.BigEndian.Uint32(rest))
		f.parts = append(f.parts, rest[4:end:end])
		rest = rest[end:]
	}
	return f, nil
}
