package write

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/taut-search/taut/dsl/bulk"
)

func TestRoundsKeepEachIDInOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		ops := make([]*Op, 1+rng.IntN(20))
		for i := range ops {
			ops[i] = &Op{Item: &bulk.Item{Action: bulk.Action(rng.IntN(4)), ID: []byte{byte(rng.IntN(4))}}, seqNo: int64(i)}
		}
		last, lastRound, seen := map[byte]*Op{}, map[byte]int{}, 0
		for round, members := range splitByDependence(ops) {
			for _, op := range members {
				id := op.ID[0]
				if before := last[id]; before != nil && before.seqNo > op.seqNo {
					t.Fatalf("op %d runs after op %d", op.seqNo, before.seqNo)
				} else if before != nil && lastRound[id] == round && (before.Action == bulk.Update || op.Action == bulk.Update) {
					t.Fatalf("an update shares round %d with another op on its id", round)
				}
				last[id], lastRound[id], seen = op, round, seen+1
			}
		}
		if seen != len(ops) {
			t.Fatalf("%d of %d ops run", seen, len(ops))
		}
	}
}

func FuzzOpsRoundTrip(f *testing.F) {
	var seed codec
	seed.op(&Op{Item: &bulk.Item{Action: bulk.Update, ID: []byte("1"), Change: &bulk.Change{Doc: []byte("{}"), DetectNoop: true}}})
	f.Add(seed.data)
	f.Fuzz(func(t *testing.T, data []byte) {
		first, second := &Op{Item: new(bulk.Item)}, &Op{Item: new(bulk.Item)}
		c := codec{data: data, reading: true}
		c.op(first)
		if c.err != nil {
			return
		}
		c = codec{}
		c.op(first)
		c.reading = true
		c.op(second)
		if c.err != nil || len(c.data) > 0 || !reflect.DeepEqual(first, second) {
			t.Fatalf("%+v became %+v, %v", first.Item, second.Item, c.err)
		}
	})
}
