package state

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/goccy/go-json"
)

// Entry is a command as the Raft log holds it.
type Entry struct {
	Command Command
	Outcome *Outcome // nil until the master has decided, and in version 1 of the log

	name string
	body json.RawMessage
}

type envelope struct {
	Name    string          `json:"Name"`
	Command json.RawMessage `json:"Command"`
	Outcome *Outcome        `json:"Outcome,omitempty"`
}

// EncodeCommand encodes a command as an Entry that has no Outcome yet.
func EncodeCommand(command Command) ([]byte, error) {
	body, err := json.Marshal(command)
	if err != nil {
		return nil, err
	}
	for name, prototype := range commands {
		if reflect.TypeOf(prototype) == reflect.TypeOf(command) {
			return Entry{name: name, body: body}.Encode()
		}
	}
	return nil, fmt.Errorf("BUG: %T is not in the table of commands", command)
}

// Encode encodes the entry with its current Outcome, and with the command's bytes exactly as they
// were decoded.
func (e Entry) Encode() ([]byte, error) {
	return EncodeRecord(envelope{Name: e.name, Command: e.body, Outcome: e.Outcome})
}

// DecodeEntry reverses Encode.
func DecodeEntry(data []byte) (Entry, error) {
	var e envelope
	if err := DecodeRecord("an entry of the cluster's log", data, &e); err != nil {
		return Entry{}, err
	}
	prototype, known := commands[e.Name]
	if !known {
		return Entry{}, fmt.Errorf("this release of taut does not know the command [%s]", e.Name)
	}
	entry := Entry{Command: newLike(prototype), Outcome: e.Outcome, name: e.Name, body: e.Command}
	return entry, json.Unmarshal(e.Command, entry.Command)
}

func newLike(command Command) Command {
	return reflect.New(reflect.TypeOf(command).Elem()).Interface().(Command)
}

// checkFieldsKnown refuses a command that has a field which this release would ignore.
func (e Entry) checkFieldsKnown() error {
	decoder := json.NewDecoder(bytes.NewReader(e.body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(newLike(e.Command))
}
