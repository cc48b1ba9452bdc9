package vector

import (
	"math/rand/v2"
	"sync"
)

// rotation turns vectors so that every dimension looks alike, which lets all be quantized
// alike. It keeps lengths and angles. It is part of the format, and must never change.
//
// Each round shuffles the dimensions, flips some of their signs, and applies a Hadamard
// transform to each run of 64.
type rotation [3][]shuffled

type shuffled struct {
	from uint32
	sign float32 // ±1/8, which also undoes the transform's growth
}

const hadamardSize = 64

// widthOf returns the dimensions of a rotated vector.
func widthOf(s Space) int { return (int(s.Dims) + hadamardSize - 1) &^ (hadamardSize - 1) }

var rotations sync.Map // by width

func rotationOf(width int) *rotation {
	if known, ok := rotations.Load(width); ok {
		return known.(*rotation)
	}
	r, random := new(rotation), rand.NewPCG(uint64(width), 0)
	for i := range r {
		round := make([]shuffled, width)
		for to := range round {
			other := random.Uint64() % uint64(to+1)
			round[to] = round[other]
			round[other] = shuffled{from: uint32(to), sign: float32(random.Uint64()%2)/4 - 0.125}
		}
		r[i] = round
	}
	rotations.Store(width, r)
	return r
}

// rotator rotates the vectors of one space. It is for one goroutine.
type rotator struct {
	space          Space
	rotation       *rotation
	values, in, to []float32
}

func (r *rotator) use(s Space) {
	if r.rotation == nil || s != r.space {
		r.space, r.rotation = s, rotationOf(widthOf(s))
		resize(&r.in, widthOf(s))
		resize(&r.to, widthOf(s))
	}
}

// rotate returns a vector's point, which is valid until the next call. Under Cosine it has the length 1.
func (r *rotator) rotate(vector []byte) []float32 {
	values, scale := r.space.Values(vector, &r.values), float32(1)
	clear(r.in[copy(r.in, values):])
	if r.space.Similarity == Cosine {
		scale = 1 / sqrt(Dot(values, values))
	}
	for _, round := range r.rotation {
		for at := 0; at < len(round); at += hadamardSize {
			hadamard((*[hadamardSize]float32)(r.to[at:]), r.in, (*[hadamardSize]shuffled)(round[at:]), scale)
		}
		r.in, r.to, scale = r.to, r.in, 1
	}
	return r.in
}

// hadamard transforms 64 values as an 8 by 8 matrix: first its rows, then its columns.
func hadamard(out *[hadamardSize]float32, in []float32, picks *[hadamardSize]shuffled, scale float32) {
	for i := range 8 {
		p, o := (*[8]shuffled)(picks[8*i:]), (*[8]float32)(out[8*i:])
		a, b, c, d := butterfly(in[p[0].from]*p[0].sign, in[p[1].from]*p[1].sign, in[p[2].from]*p[2].sign, in[p[3].from]*p[3].sign)
		e, f, g, h := butterfly(in[p[4].from]*p[4].sign, in[p[5].from]*p[5].sign, in[p[6].from]*p[6].sign, in[p[7].from]*p[7].sign)
		o[0], o[1], o[2], o[3], o[4], o[5], o[6], o[7] = a+e, b+f, c+g, d+h, a-e, b-f, c-g, d-h
	}
	for i := range 8 {
		a, b, c, d := butterfly(out[i], out[i+8], out[i+16], out[i+24])
		e, f, g, h := butterfly(out[i+32], out[i+40], out[i+48], out[i+56])
		out[i], out[i+8], out[i+16], out[i+24] = (a+e)*scale, (b+f)*scale, (c+g)*scale, (d+h)*scale
		out[i+32], out[i+40], out[i+48], out[i+56] = (a-e)*scale, (b-f)*scale, (c-g)*scale, (d-h)*scale
	}
}

// butterfly is the Hadamard transform of four values.
func butterfly(a, b, c, d float32) (_, _, _, _ float32) {
	a, b, c, d = a+b, a-b, c+d, c-d
	return a + c, b + d, a - c, b - d
}
