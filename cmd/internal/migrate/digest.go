package migrate

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// digests holds a digest for each member of an object. That shows which members have changed, and
// keeps their contents out of the state file.
type digests map[string]string

// digestOf returns a digest of a value's JSON that ignores white space and the order of keys.
func digestOf(value any) string {
	text, _ := json.Marshal(value) // Encoding parsed JSON cannot fail.
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var generic any
	_ = decoder.Decode(&generic)
	text, _ = json.Marshal(generic)
	return strconv.FormatUint(xxhash.Sum64(text), 36)
}

func digestsOf(members object) digests {
	all := digests{}
	for name, value := range members {
		all[name] = digestOf(value)
	}
	return all
}

var null = json.RawMessage("null")

// changesTo returns the wanted members that are new or different, and null for those that are gone.
func (d digests) changesTo(wanted object) object {
	changes := object{}
	for name := range d {
		if wanted[name] == nil {
			changes[name] = null
		}
	}
	for name, value := range wanted {
		if d[name] != digestOf(value) {
			changes[name] = value
		}
	}
	return changes
}

func isNull(value json.RawMessage) bool { return bytes.Equal(value, null) }

func quoted(text string) json.RawMessage {
	encoded, _ := json.Marshal(text) // any string can be encoded
	return encoded
}
