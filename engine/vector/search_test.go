package vector

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type sections struct {
	open []byte
	all  [Sections][]byte
}

func (s *sections) Write(data []byte)   { s.open = append(s.open, data...) }
func (s *sections) End(section Section) { s.all[section], s.open = s.open, nil }

// build gives every other document a vector.
func build(t testing.TB, space Space, vectors [][]float32) Part {
	source := Source{Space: space, Lists: true, At: func(i int) []byte { return space.Append(nil, vectors[i]) }}
	words := make([]uint64, len(vectors)/32+1)
	for i := range vectors {
		source.Docs = append(source.Docs, uint32(2*i))
		words[i/32] |= 1 << (2 * i % 64)
	}
	var out sections
	if err := Build(context.Background(), source, &out); err != nil {
		t.Fatal(err)
	}
	set, err := Open(space, len(vectors), NewDocs(words), out.all)
	if err != nil {
		t.Fatal(err)
	}
	return Part{Set: set, Allowed: words, Count: len(vectors)}
}

func narrowed(p Part, keep func(doc uint32, vector []byte) bool) Part {
	docs := p.appendAllowed(nil, 0, len(p.Allowed))
	p.Allowed, p.Count = make([]uint64, len(p.Allowed)), 0
	for _, doc := range docs {
		if keep(doc, p.Of(doc)) {
			p.Allowed[doc/64] |= 1 << (doc % 64)
			p.Count++
		}
	}
	return p
}

// searchSlowly scores every allowed vector.
func searchSlowly(parts []Part, target *Target, k int) (hits []Hit) {
	var all []Hit
	for i, p := range parts {
		for _, doc := range p.appendAllowed(nil, 0, len(p.Allowed)) {
			all = append(all, Hit{Part: i, Doc: doc, Closeness: target.Closeness(p.Of(doc))})
		}
	}
	slices.SortFunc(all, func(a, b Hit) int { return compareHits(&a, &b) })
	seen := map[[2]int]bool{}
	for _, hit := range all {
		family := [2]int{hit.Part, int(hit.Doc)}
		if of := parts[hit.Part].Family; of != nil {
			family[1] = int(of(hit.Doc))
		}
		if len(hits) < k && !seen[family] {
			hits, seen[family] = append(hits, hit), true
		}
	}
	return hits
}

func never() bool { return false }

// around returns a generator of points near some centres.
func around(random *rand.Rand, dims, count int, spread float32, finish func([]float32)) func() []float32 {
	centres := gaussian(random, dims*count)
	return func() []float32 {
		point, centre := gaussian(random, dims), centres[random.IntN(count)*dims:]
		for i := range point {
			point[i] = centre[i] + spread*point[i]
		}
		finish(point)
		return point
	}
}

func TestSearchFindsTheNearest(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	each := func(change func(float32) float32) func([]float32) {
		return func(point []float32) {
			for i := range point {
				point[i] = change(point[i])
			}
		}
	}
	asIs, toBytes := func([]float32) {}, each(func(v float32) float32 { return float32(int8(max(min(30*v, 127), -128))) })
	shifted := func(by float32) func([]float32) { return each(func(v float32) float32 { return v + by }) }
	unit := func(point []float32) { scale(point, 1/sqrt(Dot(point, point))) }
	sometimes := func(oneIn int, factor float32) func([]float32) {
		return func(point []float32) { scale(point, 1+factor*float32(oneIf(random.IntN(oneIn) == 0))) }
	}
	cases := []struct {
		name  string
		space Space
		next  func() []float32
	}{
		{"clusters", Space{Dims: 100, Similarity: Cosine}, around(random, 100, 50, 0.7, asIs)},
		{"no clusters", Space{Dims: 48}, around(random, 48, 1, 100, asIs)},
		{"a plane", Space{Dims: 2}, around(random, 2, 1, 1, asIs)},
		{"a line", Space{Dims: 1}, around(random, 1, 3, 1, asIs)},
		{"tight clusters", Space{Dims: 32}, around(random, 32, 4, 0.001, asIs)},
		{"near duplicates", Space{Dims: 64, Similarity: Cosine}, around(random, 64, 20, 0.01, asIs)},
		{"duplicates", Space{Dims: 16, Similarity: Cosine}, around(random, 16, 3, 0, asIs)},
		{"a common mean", Space{Dims: 64}, around(random, 64, 50, 0.7, shifted(1000))},
		{"a common direction", Space{Dims: 64, Similarity: Cosine}, around(random, 64, 50, 0.7, shifted(20))},
		{"outliers", Space{Dims: 64}, around(random, 64, 50, 0.7, sometimes(500, 1e9))},
		{"unit lengths", Space{Dims: 64, Similarity: DotProduct}, around(random, 64, 50, 0.7, unit)},
		{"varied lengths", Space{Dims: 64, Similarity: InnerProduct}, around(random, 64, 50, 0.7, func(p []float32) {
			scale(p, float32(math.Exp(random.NormFloat64()/2)))
		})},
		{"products with a mean", Space{Dims: 64, Similarity: InnerProduct}, around(random, 64, 50, 0.7, shifted(3))},
		{"bytes", Space{Dims: 70, Element: Byte, Similarity: DotProduct}, around(random, 70, 50, 0.7, toBytes)},
		{"bits", Space{Dims: 80, Element: Bit}, around(random, 10, 50, 0.1, toBytes)},
	}
	for _, c := range cases {
		var parts []Part
		for _, count := range []int{6000, 20, 900} {
			vectors := make([][]float32, count)
			for i := range vectors {
				vectors[i] = c.next()
			}
			parts = append(parts, build(t, c.space, vectors))
		}
		pivot := c.space.NewTarget(c.next())
		edge := searchSlowly(parts, pivot, 1200)[1199].Closeness
		filters := map[string]func(Part) Part{
			"all":    func(p Part) Part { return p },
			"a half": func(p Part) Part { return narrowed(p, func(doc uint32, _ []byte) bool { return doc%4 == 0 }) },
			"a tenth": func(p Part) Part {
				return narrowed(p, func(doc uint32, _ []byte) bool { return doc%20 == 0 })
			},
			"a few": func(p Part) Part { return narrowed(p, func(doc uint32, _ []byte) bool { return doc%4000 == 0 }) },
			"a region": func(p Part) Part {
				return narrowed(p, func(_ uint32, v []byte) bool { return pivot.Closeness(v) >= edge })
			},
			"families": func(p Part) Part {
				p.Family = func(doc uint32) uint32 { return doc / 100 }
				return p
			},
		}
		targets := make([]*Target, 30)
		for i := range targets {
			point := c.next()
			if c.name == "near duplicates" {
				point = gaussian(random, len(point)) // far from them all, where the rounding of the target matters
			}
			targets[i] = c.space.NewTarget(point)
		}
		for name, filter := range filters {
			filtered := []Part{filter(parts[0]), filter(parts[1]), filter(parts[2])}
			for _, request := range []Request{{K: 10, Candidates: 15}, {K: 40, Candidates: 40, Exhaustive: true}} {
				least := 0.95 + 0.04*float64(oneIf(request.Exhaustive))
				if got := recall(t, filtered, targets, request); got < least {
					t.Errorf("%s, %s, %+v: the recall is %.3f", c.name, name, request, got)
				}
			}
		}
	}
}

// recall also checks that hits are allowed, distinct, exact and in order.
func recall(t *testing.T, parts []Part, targets []*Target, request Request) float64 {
	t.Helper()
	found, wanted := 0, 0
	for _, target := range targets {
		request.Target, request.Stopped = target, never
		got, want := Search(parts, request), searchSlowly(parts, target, request.K)
		if len(got) != len(want) {
			t.Fatalf("%d hits, not %d", len(got), len(want))
		}
		for i, hit := range got {
			p := parts[hit.Part]
			inOrder := i == 0 || compareHits(&got[i-1], &hit) < 0
			if !inOrder || !hasBit(p.Allowed, hit.Doc) || hit.Closeness != target.Closeness(p.Of(hit.Doc)) {
				t.Fatalf("hit %d of %v is wrong", i, got)
			}
			for doc := hit.Doc / 100 * 100; p.Family != nil && p.Family(doc) == hit.family; doc++ {
				if other := p.Of(doc); other != nil && target.Closeness(other) > hit.Closeness {
					t.Fatalf("hit %d of %v is not the nearest of its family", i, got)
				}
			}
			found += oneIf(hit.Closeness >= want[len(want)-1].Closeness)
		}
		wanted += len(want)
	}
	return float64(found) / float64(wanted)
}

func TestBuildEndsWithItsContext(t *testing.T) {
	const count = 5000
	values := gaussian(rand.New(rand.NewPCG(6, 6)), count*8)
	for _, after := range []int{1, count + 10, count + 100} {
		ctx, cancel := context.WithCancel(context.Background())
		reads := make(chan struct{}, after)
		at := func(i int) []byte {
			select {
			case reads <- struct{}{}:
			default:
				cancel()
			}
			return bytesOf(values[8*i:][:8])
		}
		err := Build(ctx, Source{Space: Space{Dims: 8}, Docs: ascending(new([]uint32), count), At: at, Lists: true}, new(sections))
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled after %d reads: %v", after, err)
		}
	}
}
