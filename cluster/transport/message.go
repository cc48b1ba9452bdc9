package transport

import (
	"github.com/goccy/go-json"
)

// A message is JSON, and then its blobs in groups:
//
//	message = json [counts blob*]
//	counts  = a JSON list of {Key, Count}, one for each group, in the order that they follow
//
// Fields and groups are both found by name, so a release can add either. One that the
// receiver does not know is passed over, and one that the sender did not know stays empty.

// BlobMessage is a message whose large fields travel as raw bytes. Tag them
// `json:"-"`. The receiver calls Blobs after it has decoded the JSON, so a
// group may have one blob for each element of a slice.
type BlobMessage interface{ Blobs() Blobs }

// Blobs points to a message's raw fields, in named groups. The names are part of the protocol.
type Blobs map[string][]*[]byte

type blobCount struct {
	Key   string
	Count int
}

func appendMessage[Message any](parts [][]byte, message *Message) ([][]byte, error) {
	if message == nil {
		message = new(Message)
	}
	encoded, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	parts = append(parts, encoded)
	blobs := blobsOf(message)
	if len(blobs) == 0 {
		return parts, nil
	}
	countsAt := len(parts)
	counts := make([]blobCount, 0, len(blobs))
	parts = append(parts, nil)
	for key, group := range blobs {
		counts = append(counts, blobCount{Key: key, Count: len(group)})
		for _, blob := range group {
			parts = append(parts, *blob)
		}
	}
	parts[countsAt], err = json.Marshal(counts)
	return parts, err
}

func decodeMessage[Message any](parts [][]byte) (*Message, error) {
	if len(parts) == 0 {
		return nil, errBadFrame
	}
	message := new(Message)
	if err := json.Unmarshal(parts[0], message); err != nil {
		return nil, err
	}
	if len(parts) == 1 {
		return message, nil
	}
	var counts []blobCount
	if err := json.Unmarshal(parts[1], &counts); err != nil {
		return nil, err
	}
	blobs := blobsOf(message)
	rest := parts[2:]
	for _, sent := range counts {
		group, known := blobs[sent.Key]
		if sent.Count < 0 || sent.Count > len(rest) || known && sent.Count != len(group) {
			return nil, errBadFrame
		}
		for i, blob := range group {
			if len(rest[i]) > 0 {
				*blob = rest[i]
			}
		}
		rest = rest[sent.Count:]
	}
	return message, nil
}

func blobsOf(message any) Blobs {
	if m, ok := message.(BlobMessage); ok {
		return m.Blobs()
	}
	return nil
}
