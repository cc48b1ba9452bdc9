package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/engine/parallel"
	"github.com/taut-search/taut/engine/vector"
)

const (
	neighbours = 10
	// tagValues is how many values the filtered field has, each on as many documents.
	tagValues = 20
)

// efforts are the values of num_candidates along a curve. The second is the default.
var efforts = []int{10, 15, 25, 50, 100, 250}

// vectorWorld generates vectors of the length 1 that resemble embeddings: each mixes a few of many
// topics, some of which are far more common than others, and adds noise.
type vectorWorld struct {
	dims   int
	topics [][]float32
}

func newVectorWorld(dims int, seed uint64) *vectorWorld {
	const topics = 5000
	w, rng := &vectorWorld{dims: dims}, rand.New(rand.NewPCG(seed, 0))
	for range topics {
		topic := make([]float32, dims)
		for i := range topic {
			topic[i] = float32(rng.NormFloat64())
		}
		w.topics = append(w.topics, topic)
	}
	return w
}

func (w *vectorWorld) next(rng *rand.Rand) []float32 {
	const noise = 2 // the width of an even spread
	point := make([]float32, w.dims)
	for i := range point {
		point[i] = noise * (rng.Float32() - 0.5)
	}
	for _, weight := range [...]float32{1, 0.7, 0.5, 0.35} {
		place := rng.Float64()
		for i, v := range w.topics[int(place*place*float64(len(w.topics)))] {
			point[i] += weight * v
		}
	}
	scale := float32(1 / math.Sqrt(float64(vector.Dot(point, point))))
	for i := range point {
		point[i] *= scale
	}
	return point
}

func appendVector(dst []byte, point []float32) []byte {
	dst = append(dst, '[')
	for _, v := range point {
		dst = append(strconv.AppendFloat(dst, float64(v), 'f', -1, 32), ',')
	}
	return append(dst[:len(dst)-1], ']')
}

// vectorQuery is a target, with its exact nearest so far: of all documents, and of those with its tag.
type vectorQuery struct {
	target  []float32
	tag     int
	nearest [2][]neighbour
}

type neighbour struct {
	id      int
	product float32
}

func (q *vectorQuery) consider(id int, point []float32) {
	found := neighbour{id, vector.Dot(q.target, point)}
	for filter, nearest := range q.nearest {
		if filter == 1 && id%tagValues != q.tag || len(nearest) == neighbours && found.product <= nearest[neighbours-1].product {
			continue
		}
		nearest = append(nearest, found)
		slices.SortFunc(nearest, func(a, b neighbour) int { return cmp.Compare(b.product, a.product) })
		q.nearest[filter] = nearest[:min(len(nearest), neighbours)]
	}
}

// measureVectors loads taut alone with vectors, in parts that each double them. After each, it shows
// the speed of searches at the default effort, and after the last their recall against speed.
func (b *bench) measureVectors(w io.Writer) error {
	const parts = 5
	s, world, rng := b.servers[0], newVectorWorld(b.Dims, b.Seed), b.queries(timing)
	queries := make([]vectorQuery, b.Samples)
	for i := range queries {
		queries[i] = vectorQuery{target: world.next(rng), tag: i % tagValues}
	}
	c := &corpus{name: "vectors", properties: fmt.Sprintf(`"tag":{"type":"keyword"},"v":{"type":"dense_vector","dims":%d}`, b.Dims)}
	if err := b.recreate(s, c); err != nil {
		return err
	}
	fmt.Fprint(w, "| Vectors | Load (µs a vector) | With later merges | Recall | Median (ms) | Peak anonymous memory (MB) | Disk (MB) |\n",
		"|--:|--:|--:|--:|--:|--:|--:|\n")
	var loading, merging time.Duration
	for part := range parts {
		took, err := b.loadVectors(c, world, queries, b.Vectors>>(parts-1-part))
		if err != nil {
			return err
		}
		began := time.Now()
		s.settle()
		loading, merging = loading+took, merging+time.Since(began)
		disk, err := b.finish(s, c)
		if err != nil {
			return err
		}
		point, err := b.askVectors(c, queries, 0, efforts[1])
		if err != nil {
			return err
		}
		perVector := func(d time.Duration) int64 { return d.Microseconds() / int64(c.docs) }
		fmt.Fprintf(w, "| %d | %d | %d | %.3f | %.2f | %.0f | %.0f |\n", c.docs, perVector(loading), perVector(loading+merging),
			point.recall, point.millis, megabytes(s.memory.peak().anonymous), megabytes(disk))
	}
	return b.measureCurves(w, c, queries)
}

// loadVectors adds vectors up to a total, and returns the time that the server took. It holds only some of them at once.
func (b *bench) loadVectors(c *corpus, world *vectorWorld, queries []vectorQuery, total int) (took time.Duration, _ error) {
	const valuesAtOnce, bulkBytes = 1 << 26, 4 << 20
	for c.docs < total {
		first, points := c.docs, make([][]float32, min(total-c.docs, valuesAtOnce/b.Dims))
		sources := make([][]byte, len(points))
		parallel.For(len(points), docsPerBulk, func(from, to int) {
			rng := rand.New(rand.NewPCG(b.Seed, uint64(1000+first+from)))
			for i := from; i < to; i++ {
				points[i] = world.next(rng)
				sources[i] = append(appendVector(fmt.Appendf(nil, `{"tag":"%d","v":`, (first+i)%tagValues), points[i]), '}')
			}
		})
		parallel.For(len(queries), (len(queries)+parallel.Cores()-1)/parallel.Cores(), func(from, to int) {
			for i, point := range points {
				for q := from; q < to; q++ {
					queries[q].consider(first+i, point)
				}
			}
		})
		c.bulks = nil
		for i, source := range sources {
			c.add(strconv.Itoa(first+i), source)
			if c.open.Len() > bulkBytes {
				c.endBulk()
			}
		}
		c.endBulk()
		more, err := b.append(b.servers[0], c, c.bulks)
		if err != nil {
			return 0, err
		}
		took += more
	}
	return took, nil
}

// curvePoint is the recall and the median time of searches at one effort.
type curvePoint struct {
	effort         int
	recall, millis float64
}

var filterNames = [...]string{"no filter", fmt.Sprintf("a filter that keeps %d%%", 100/tagValues)}

func (b *bench) measureCurves(w io.Writer, c *corpus, queries []vectorQuery) error {
	var curves [len(filterNames)][]curvePoint
	fmt.Fprintf(w, "\n| `num_candidates` | Recall with %s | Median (ms) |\n|--:|--:|--:|--:|--:|\n",
		strings.Join(filterNames[:], " | Median (ms) | Recall with "))
	for _, effort := range efforts {
		fmt.Fprintf(w, "| %d |", effort)
		for filter := range curves {
			point, err := b.askVectors(c, queries, filter, effort)
			if err != nil {
				return err
			}
			curves[filter] = append(curves[filter], point)
			fmt.Fprintf(w, " %.3f | %.2f |", point.recall, point.millis)
		}
		fmt.Fprintln(w)
	}
	if b.Chart == "" {
		return nil
	}
	return drawCurves(b.Chart, fmt.Sprintf("The ten nearest of %d vectors of %d dimensions", c.docs, b.Dims), curves[:])
}

// askVectors asks every query twice, and times the second round, in which the files are mapped.
func (b *bench) askVectors(c *corpus, queries []vectorQuery, filter, effort int) (curvePoint, error) {
	var times latencies
	found, wanted := 0, 0
	for range 2 {
		times.samples[0] = nil
		for _, q := range queries {
			body := fmt.Appendf(nil, `{"_source":false,"knn":{"field":"v","k":%d,"num_candidates":%d,`, neighbours, effort)
			if filter == 1 {
				body = fmt.Appendf(body, `"filter":{"term":{"tag":"%d"}},`, q.tag)
			}
			r := request{"POST", "/" + c.index() + "/_search", string(appendVector(append(body, `"query_vector":`...), q.target)) + "}}"}
			began := time.Now()
			reply, err := b.servers[0].send(r)
			times.samples[0] = append(times.samples[0], time.Since(began))
			ids, badReply := idsOf(reply)
			if err := errors.Join(err, badReply); err != nil {
				return curvePoint{}, err
			}
			for _, n := range q.nearest[filter] {
				wanted++
				if slices.Contains(ids, n.id) {
					found++
				}
			}
		}
	}
	return curvePoint{effort: effort, recall: float64(found) / float64(wanted), millis: times.quantile(0, median)}, nil
}

func idsOf(reply []byte) (ids []int, _ error) {
	var parsed struct {
		Hits struct {
			Hits []struct {
				ID int `json:"_id,string"`
			}
		}
	}
	err := json.Unmarshal(reply, &parsed)
	for _, hit := range parsed.Hits.Hits {
		ids = append(ids, hit.ID)
	}
	return ids, err
}
