package functions

import (
	"crypto"
	_ "crypto/md5"  //nolint:gosec // users ask for it by name
	_ "crypto/sha1" //nolint:gosec // likewise
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"github.com/taut-search/taut/engine/table"
)

// algorithms has the names that Java gives them.
var algorithms = byEachName(map[string]crypto.Hash{
	"MD5": crypto.MD5, "SHA SHA1 SHA-1": crypto.SHA1,
	"SHA224 SHA-224": crypto.SHA224, "SHA256 SHA-256": crypto.SHA256, "SHA384 SHA-384": crypto.SHA384, "SHA512 SHA-512": crypto.SHA512,
	"SHA-512/224": crypto.SHA512_224, "SHA-512/256": crypto.SHA512_256,
	"SHA3-224": crypto.SHA3_224, "SHA3-256": crypto.SHA3_256, "SHA3-384": crypto.SHA3_384, "SHA3-512": crypto.SHA3_512,
})

func addDigest(r *table.Row, algorithm crypto.Hash, s string) error {
	h := algorithm.New()
	_, _ = io.WriteString(h, s) // which cannot fail
	return r.AddBuffer(hex.AppendEncode(r.Buffer, h.Sum(nil)))
}

func digest(name, algorithm, ofABC string) *Definition {
	return &Definition{
		Name: name, Parameters: oneString,
		Doc: "Gives the " + algorithm + " digest, in hexadecimal.", Example: strings.ToUpper(name) + `("abc")`, Result: ofABC,
		build: calling(stringFunction(name, func(r *table.Row) error { return addDigest(r, algorithms[algorithm], r.Text(0)) })),
	}
}

func hashWith(c *Call) (table.Expr, error) {
	find := func(name string) (crypto.Hash, error) {
		if algorithm, known := algorithms[strings.ToUpper(name)]; known {
			return algorithm, nil
		}
		return 0, fmt.Errorf("%s MessageDigest not available", name)
	}
	return withPrepared(c, "hash", table.Keyword, 0, find, func(r *table.Row, algorithm crypto.Hash) error {
		return addDigest(r, algorithm, r.Text(1))
	})
}
