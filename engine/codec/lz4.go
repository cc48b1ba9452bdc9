package codec

import (
	"errors"
	"slices"
)

// LZ4 decodes a block of the LZ4 format only as far as it is asked to, and can go on from there.
// A reader of one record in a block so skips half of the work, on average.
//
//	block    = sequence* token more* literals
//	sequence = token more* literals distance:u16 more*
//	token    = literalLength:u4 matchLength:u4      15 is followed by more, and a match is 4 longer
//	more     = u8                                   added to the length; 255 is followed by more
//
// The zero value is ready for Reset.
type LZ4 struct {
	src  []byte
	dst  []byte // lz4Slack longer than the block's content
	read int
	done int
}

const (
	lz4MinMatch = 4
	lz4More     = 15
	// lz4Slack lets copies move whole words, and run past their ends.
	lz4Slack = 64
)

var errLZ4 = errors.New("malformed lz4 block")

// Reset starts on a block whose content has the given length. It decodes into the
// memory of buffer if that is large enough, and returns the content, which Decode fills in.
func (z *LZ4) Reset(buffer, block []byte, length int) []byte {
	*z = LZ4{src: block, dst: slices.Grow(buffer[:0], length+lz4Slack)[:length+lz4Slack]}
	return z.dst[:length]
}

// Decode makes at least the first n bytes of the content valid, or all of it if it is shorter. It returns how many are.
func (z *LZ4) Decode(n int) (int, error) {
	n = min(n, len(z.dst)-lz4Slack)
	for z.done < n {
		z.decodeCommon(n)
		if z.done < n && !z.sequence() {
			return 0, errLZ4
		}
	}
	return z.done, nil
}

// sequence decodes one sequence of any kind, and reports whether it is well formed.
func (z *LZ4) sequence() bool {
	if z.read >= len(z.src) {
		return false
	}
	content := z.dst[:len(z.dst)-lz4Slack]
	token := z.src[z.read]
	z.read++
	literals := z.length(token >> 4)
	if literals > len(z.src)-z.read || literals > len(content)-z.done {
		return false
	}
	z.done += copy(content[z.done:], z.src[z.read:z.read+literals])
	z.read += literals
	if len(z.src)-z.read < 2 {
		return z.read == len(z.src)
	}
	from := z.done - int(z.src[z.read]) - int(z.src[z.read+1])<<8
	z.read += 2
	end := z.done + z.length(token&lz4More) + lz4MinMatch
	if from < 0 || from == z.done || end > len(content) || z.read > len(z.src) {
		return false
	}
	for z.done < end { // A match that overlaps its source repeats it.
		z.done += copy(content[z.done:end], content[from:z.done])
	}
	return true
}

// length reads the rest of a length. If that is cut short, it leaves read beyond the block's end.
func (z *LZ4) length(start byte) int {
	length := int(start)
	for more := start == lz4More; more; z.read++ {
		if z.read >= len(z.src) {
			z.read++
			break
		}
		length += int(z.src[z.read])
		more = z.src[z.read] == 255
	}
	return length
}
