package write

import (
	"errors"
	"reflect"
	"testing"

	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/script"
)

// The bytes are spelled out, as nodes of other releases read them.
func TestOpsKeepTheirKeys(t *testing.T) {
	update := &Op{Item: &bulk.Item{Action: bulk.Update, ID: []byte("a"), IfSeqNo: bulk.Optional{Set: true}, Change: &bulk.Change{
		DetectNoop: true, RetryOnConflict: 2, Script: &script.Script{Source: "x"},
	}}}
	want := []byte{1, 2 * byte(bulk.Update), 4, 2, 'a', 8, 0, 14, 0, 15, 4, 16, 0, 19, 2, 'x', 0}
	var writer codec
	writer.op(update)
	if !reflect.DeepEqual(writer.data, want) {
		t.Errorf("wrote %v, want %v", writer.data, want)
	}
	if read, err := readOp(want); err != nil || !reflect.DeepEqual(read, update) {
		t.Errorf("read %+v, %v", read.Item, err)
	}
	if _, err := readOp([]byte{4, 2, 'a', 99, 2, 0}); !errors.Is(err, errUnknownField) {
		t.Errorf("a key of a later release gave %v", err)
	}
}

func readOp(data []byte) (*Op, error) {
	op, reader := &Op{Item: new(bulk.Item)}, codec{data: data, reading: true}
	reader.op(op)
	return op, reader.err
}

func FuzzCodec(f *testing.F) {
	f.Add([]byte{1, 2 * byte(bulk.Update), 4, 2, 'a', 8, 0, 16, 0, 19, 2, 'x', 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		op, err := readOp(data)
		if err != nil {
			return
		}
		var writer codec
		writer.op(op)
		if again, err := readOp(writer.data); err != nil || !reflect.DeepEqual(again, op) {
			t.Errorf("%v was read as %+v, and then as %+v, %v", data, op.Item, again.Item, err)
		}
	})
}
