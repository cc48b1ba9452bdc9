package transport

import "sync/atomic"

// Traffic counts the frames of calls. Gossip and Raft have streams of their own.
type Traffic struct {
	Serving       int64 `json:"server_open"`
	Dialled       int64 `json:"total_outbound_connections"`
	Received      int64 `json:"rx_count"`
	ReceivedBytes int64 `json:"rx_size_in_bytes"`
	Sent          int64 `json:"tx_count"`
	SentBytes     int64 `json:"tx_size_in_bytes"`
}

type traffic struct{ serving, dialled, received, receivedBytes, sent, sentBytes atomic.Int64 }

// Traffic returns the figures since the node started.
func (t *Transport) Traffic() Traffic {
	c := &t.traffic
	return Traffic{c.serving.Load(), c.dialled.Load(), c.received.Load(), c.receivedBytes.Load(), c.sent.Load(), c.sentBytes.Load()}
}
