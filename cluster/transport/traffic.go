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
	return Traffic{
		Serving: c.serving.Load(), Dialled: c.dialled.Load(), Received: c.received.Load(), ReceivedBytes: c.receivedBytes.Load(),
		Sent: c.sent.Load(), SentBytes: c.sentBytes.Load(),
	}
}
