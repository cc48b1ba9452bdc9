package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/goccy/go-json"
)

// Each side sends one handshake, the dialler first:
//
//	handshake = "taut" length:u16 json
//
// All releases but the first speak protocol 2. Fields of messages are found by name, so those
// releases differ only by feature level.
const (
	magic            = "taut"
	protocolVersion  = 2
	handshakeTimeout = 5 * time.Second
)

type handshake struct {
	Protocol int
	From     Identity
	To       string  // the node id that the dialler expects, if any
	Channel  Channel // from the dialler
	Refusal  string  // from the listener
}

// RefusedError says that the node at an address rejected the handshake, or is not the expected one.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

func (t *Transport) offerHandshake(conn *Conn, hello handshake) error {
	hello.Protocol = protocolVersion
	hello.From = t.Self()
	if err := writeHandshake(conn, hello); err != nil {
		return err
	}
	reply, err := readHandshake(conn)
	if err != nil {
		return err
	}
	if reply.Protocol != protocolVersion {
		return &RefusedError{protocolRefusal(reply.From.Address, reply.Protocol, protocolVersion)}
	}
	if reply.Refusal != "" {
		return &RefusedError{reply.Refusal}
	}
	conn.Peer, conn.channel = reply.From, hello.Channel
	t.SetAddress(conn.Peer.NodeID, conn.Peer.Address)
	return nil
}

func (t *Transport) answerHandshake(raw net.Conn) (_ *Conn, err error) {
	conn := t.wrapConn(raw)
	defer func() {
		if err != nil {
			conn.Close()
		}
	}()
	_ = conn.SetDeadline(time.Now().Add(handshakeTimeout))
	hello, err := readHandshake(conn)
	if err != nil {
		return nil, err
	}
	reply := handshake{Protocol: protocolVersion, From: t.Self()}
	reply.Refusal = refusal(hello, reply.From)
	if err := writeHandshake(conn, reply); err != nil {
		return nil, err
	}
	if reply.Refusal != "" {
		return nil, &RefusedError{reply.Refusal}
	}
	conn.Peer, conn.channel = hello.From, hello.Channel
	t.SetAddress(conn.Peer.NodeID, conn.Peer.Address)
	return conn, conn.SetDeadline(time.Time{})
}

// refusal returns why self rejects a handshake, worded for the dialler, or "" if it accepts.
func refusal(hello handshake, self Identity) string {
	switch peer := hello.From; {
	case hello.Protocol != protocolVersion:
		return protocolRefusal(self.Address, protocolVersion, hello.Protocol)
	case hello.Channel >= channelCount:
		return fmt.Sprintf("the node at %s has no channel %d", self.Address, hello.Channel)
	case peer.ClusterName != self.ClusterName:
		return fmt.Sprintf("the node at %s has cluster.name [%s], but this node has [%s]",
			self.Address, self.ClusterName, peer.ClusterName)
	case peer.ClusterUUID != "" && self.ClusterUUID != "" && peer.ClusterUUID != self.ClusterUUID:
		return fmt.Sprintf("the node at %s belongs to the cluster with UUID [%s], but this node's data folder belongs to [%s]; "+
			"clusters cannot merge. To move a node with its shards, stop it and run \"taut repair --rejoin\" on it",
			self.Address, self.ClusterUUID, peer.ClusterUUID)
	case peer.NodeID == self.NodeID && peer.Address != self.Address:
		return fmt.Sprintf("the node at %s has this node's id [%s]; a data folder must not be copied", self.Address, self.NodeID)
	case hello.To != "" && hello.To != self.NodeID:
		return fmt.Sprintf("the node at %s is [%s], not [%s]", self.Address, self.NodeID, hello.To)
	}
	return ""
}

func protocolRefusal(address string, theirs, ours int) string {
	return fmt.Sprintf("the node at %s speaks protocol %d, and this node speaks %d. These releases of taut cannot be mixed: "+
		"stop every node, and then start them all on the newer one", address, theirs, ours)
}

func writeHandshake(w io.Writer, g handshake) error {
	body, err := json.Marshal(g)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint16([]byte(magic), uint16(len(body))), body...))
	return err
}

func readHandshake(r io.Reader) (g handshake, err error) {
	var head [len(magic) + 2]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return g, err
	}
	if string(head[:len(magic)]) != magic {
		return g, errors.New("the other end does not speak taut's transport protocol")
	}
	body := make([]byte, binary.BigEndian.Uint16(head[len(magic):]))
	if _, err := io.ReadFull(r, body); err != nil {
		return g, err
	}
	err = json.Unmarshal(body, &g)
	return g, err
}
