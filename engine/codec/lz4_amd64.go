package codec

// decodeCommon decodes sequences until n bytes are done, or up to one that the kernel leaves to sequence.
func (z *LZ4) decodeCommon(n int) {
	const margin = 32 // the most that a short sequence takes, and that a copy runs past its end
	end := len(z.dst) - lz4Slack - margin
	z.read, z.done = lz4Sequences(z.dst, z.src, z.read, z.done, len(z.src)-margin, end, min(n, end))
}

// lz4Sequences decodes until done reaches goal. It stops before a sequence that is malformed, that comes
// to readLimit or doneLimit, that has a length of several more bytes, or whose match overlaps itself closely.
//
//go:noescape
func lz4Sequences(dst, src []byte, read, done, readLimit, doneLimit, goal int) (nextRead, nextDone int)
