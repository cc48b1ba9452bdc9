package document

import (
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A field may own any number of keys, each of which is read as a field named "owner.key". The keys have
// no fields of their own. A hash deals them to a fixed number of shared fields, in which each term starts
// with its key:
//
//	name = ".keys#" share "#" owner
//	term = keyLength:uvarint key value
//
// The names, the hash and both constants are stored, and must never change.
const (
	// KeyShares is the number of an owner's shared fields. With so many, each of a few dozen keys mostly
	// has one to itself, and is read as fast as any field.
	KeyShares = 128
	// MaxKeyLength is the longest key that a shared field takes. It comes on top of MaxTermLength.
	MaxKeyLength = 1024

	sharedPrefix = ".keys#"
)

// ShareOfKey returns which of its owner's shared fields holds a key.
func ShareOfKey(key string) int { return int(xxhash.Sum64String(key) % KeyShares) }

// SharedField returns the name of one of an owner's shared fields.
func SharedField(owner string, share int) string {
	return sharedPrefix + strconv.Itoa(share) + "#" + owner
}

// OwnerOfShared returns the owner of a shared field, or false for the name of any other field.
func OwnerOfShared(name string) (owner string, isShared bool) {
	rest, isShared := strings.CutPrefix(name, sharedPrefix)
	_, owner, _ = strings.Cut(rest, "#")
	return owner, isShared
}

// AppendKey appends what the terms of a key start with.
func AppendKey(dst []byte, key string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(key))), key...)
}

// AddKeyedTerm is AddTerm for a value of a key, in the shared field that holds the key.
func (d *Doc) AddKeyedTerm(key string, value []byte) {
	start := len(d.text)
	d.text = append(AppendKey(d.text, key), value...)
	d.tokens = append(d.tokens, Token{Hash: Hash(d.text[start:]), start: uint32(start), end: uint32(len(d.text))})
	d.values[len(d.values)-1].tokenEnd++
}
