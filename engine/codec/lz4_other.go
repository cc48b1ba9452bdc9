//go:build !amd64

package codec

import "github.com/pierrec/lz4/v4"

// decodeCommon decodes the whole block at once, as the library's kernels do that faster than sequence
// does a part of it. A block that the library refuses is left to sequence, which finds the fault.
func (z *LZ4) decodeCommon(int) {
	if z.read > 0 {
		return
	}
	if n, err := lz4.UncompressBlock(z.src, z.dst[:len(z.dst)-lz4Slack]); err == nil {
		z.read, z.done = len(z.src), n
	}
}
