package vector

// Each kernel has a plain twin here, which defines it and serves other processors.

// lanes is how many partial sums an exact product keeps. They are added in one fixed order, and
// no multiplication is fused with its addition, so that all copies of a shard give one score.
const lanes = 32

// Dot returns the dot product of two vectors of one length.
func Dot(a, b []float32) float32 {
	b = b[:len(a)]
	whole := len(a) &^ (lanes - 1)
	var sum float32
	if whole > 0 && hasSIMD {
		sum = dotSIMD(&a[0], &b[0], whole)
	} else if whole > 0 {
		sum = dotPlain(a[:whole], b)
	}
	for i := whole; i < len(a); i++ {
		sum += float32(a[i] * b[i])
	}
	return sum
}

// SquaredDistance returns the squared distance of two vectors of one length.
func SquaredDistance(a, b []float32) float32 {
	b = b[:len(a)]
	whole := len(a) &^ (lanes - 1)
	var sum float32
	if whole > 0 && hasSIMD {
		sum = squaredDistanceSIMD(&a[0], &b[0], whole)
	} else if whole > 0 {
		sum = squaredDistancePlain(a[:whole], b)
	}
	for i := whole; i < len(a); i++ {
		sum += float32((a[i] - b[i]) * (a[i] - b[i]))
	}
	return sum
}

func dotPlain(a, b []float32) float32 {
	var sums [lanes]float32
	for i := range a {
		sums[i%lanes] += float32(a[i] * b[i])
	}
	return fold(&sums)
}

func squaredDistancePlain(a, b []float32) float32 {
	var sums [lanes]float32
	for i := range a {
		sums[i%lanes] += float32((a[i] - b[i]) * (a[i] - b[i]))
	}
	return fold(&sums)
}

// fold adds the upper half of the sums to the lower, until one is left.
func fold(sums *[lanes]float32) float32 {
	for half := lanes / 2; half > 0; half /= 2 {
		for i := range half {
			sums[i] += sums[i+half]
		}
	}
	return sums[0]
}

func dotBytes(a, b []int8) int32 {
	b = b[:len(a)]
	if whole := len(a) &^ 15; whole > 0 && hasSIMD {
		return dotBytesSIMD(&a[0], &b[0], whole) + dotBytesPlain(a[whole:], b[whole:])
	}
	return dotBytesPlain(a, b)
}

func dotBytesPlain(a, b []int8) (sum int32) {
	for i := range a {
		sum += int32(a[i]) * int32(b[i])
	}
	return sum
}

// compare gives each picked row its product with the probe, less a share of the row's squared length.
func (p *probe) compare(t table, picks []uint32, share float32, out []float32) {
	if len(picks) == 0 {
		return
	}
	out = out[:len(picks)]
	if hasSIMD {
		compareSIMD(&p.levels[0], t.width, &t.data[0], &picks[0], len(picks), &out[0], p.excess, p.step, share)
		return
	}
	p.comparePlain(t, picks, share, out)
}

func (p *probe) comparePlain(t table, picks []uint32, share float32, out []float32) {
	for i, pick := range picks {
		r := t.row(int(pick))
		product := dotBytesPlain(p.levels, view[int8](r.levels())) - p.excess
		out[i] = float32(float32(product)*r.step()*p.step) - float32(share*r.squaredLength())
	}
}

// scanFactors turn a code's sum of lookups into its bound: addend + factor × (sum × scale + offset).
type scanFactors struct{ scale, offset, floor float32 }

// scan writes the bound of each code in some blocks, and for each block a mask of those above the floor.
func scan(blocks []byte, lookup []byte, f *scanFactors, bounds []float32, masks []uint32) {
	width := len(lookup) / lookupPerDim
	count := len(blocks) / blockSize(width)
	bounds, masks = bounds[:count*blockCodes], masks[:count]
	if hasSIMD {
		scanSIMD(&blocks[0], count, &lookup[0], width, f, &bounds[0], &masks[0])
		return
	}
	scanPlain(blocks, lookup, f, bounds, masks)
}

func scanPlain(blocks []byte, lookup []byte, f *scanFactors, bounds []float32, masks []uint32) {
	width := len(lookup) / lookupPerDim
	for i := range masks {
		b := block(blocks[i*blockSize(width):][:blockSize(width)])
		masks[i] = 0
		for slot := range blockCodes {
			sum := 0
			for group := range width / 8 {
				signs := b[group*blockCodes+columnOf(slot)]
				sum += int(lookup[group*32+int(signs&15)]) + int(lookup[group*32+16+int(signs>>4)])
			}
			bound := b.addends()[slot] + float32(b.factors()[slot]*(float32(float32(sum)*f.scale)+f.offset))
			bounds[i*blockCodes+slot] = bound
			if bound > f.floor {
				masks[i] |= 1 << slot
			}
		}
	}
}

// prefetch starts to load the beginning of some bytes from memory. The processor follows on by itself.
func prefetch(data []byte) {
	const most = 1024
	if hasSIMD && len(data) > 0 {
		prefetchSIMD(&data[0], min(len(data), most))
	}
}
