package migrate

import (
	"bytes"
	"encoding/json"
)

// keepVectorsUnindexed writes "index": false into each dense_vector that does not say. Only Elasticsearch
// before 8.11 leaves it out, where that was the default. Today's default would refuse a vector of zeros.
func keepVectorsUnindexed(definition object) {
	if string(definition["type"]) == `"dense_vector"` && definition["index"] == nil {
		definition["index"] = json.RawMessage("false")
	}
	var fields map[string]object
	properties := definition["properties"]
	if !bytes.Contains(properties, []byte(`"dense_vector"`)) || json.Unmarshal(properties, &fields) != nil {
		return
	}
	for _, field := range fields {
		keepVectorsUnindexed(field)
	}
	definition["properties"], _ = json.Marshal(fields) // Encoding parsed JSON cannot fail.
}
