package tables

import (
	"github.com/hashicorp/go-msgpack/v2/codec"

	"github.com/taut-search/taut/engine/memory"
)

// Tables travel as MessagePack, as their terms need not be text.
var wireFormat = &codec.MsgpackHandle{WriteExt: true}

// Encode returns plain data that holds tables, in the form in which it is sent or kept.
func Encode(v any) (encoded []byte, err error) {
	err = codec.NewEncoderBytes(&encoded, wireFormat).Encode(v)
	return encoded, err
}

// Decode reverses Encode. The account pays for the result.
func Decode[T any](encoded []byte, account *memory.Account) (*T, error) {
	const growth = 8 // a small number takes one byte on the wire
	if err := account.Reserve(growth * len(encoded)); err != nil {
		return nil, err
	}
	v := new(T)
	return v, codec.NewDecoderBytes(encoded, wireFormat).Decode(v)
}
