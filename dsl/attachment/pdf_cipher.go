package attachment

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rc4"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"slices"
)

// pdfCipher opens a file that is encrypted with an empty password, as is any that only forbids printing or
// changes. The algorithms are those of ISO 32000-2, section 7.6.
type pdfCipher struct {
	key    []byte
	method string // V2 for RC4, AESV2 or AESV3
}

const pdfPasswordPadding = "\x28\xBF\x4E\x5E\x4E\x75\x8A\x41\x64\x00\x4E\x56\xFF\xFA\x01\x08" +
	"\x2E\x2E\x00\xB6\xD0\x68\x3E\x80\x2F\x0C\xA9\xFE\x64\x53\x69\x7A"

func (f *pdfFile) newCipher(settings pdfObject) *pdfCipher {
	if settings.kind != pdfDictionary {
		return nil
	}
	c, revision, user := &pdfCipher{method: "V2"}, int(f.get(settings, "R").number), fields(f.get(settings, "U").text)
	size := min(max(int(f.get(settings, "Length").number)/8, 5), md5.Size)
	if f.get(settings, "V").number >= 4 {
		c.method, size = f.get(f.get(f.get(settings, "CF"), f.get(settings, "StmF").text), "CFM").text, md5.Size
	}
	if revision >= 5 {
		if !bytes.Equal(hashEmptyPassword(user.slice(32, 8), revision), user.slice(0, 32)) {
			check(errEncrypted)
		}
		wrapped := fields(f.get(settings, "UE").text).slice(0, 32)
		c.key = decryptAES(hashEmptyPassword(user.slice(40, 8), revision), make([]byte, aes.BlockSize), wrapped)
		return c
	}
	var id string
	if ids := f.list(f.trailer, "ID"); len(ids) > 0 {
		id = ids[0].text
	}
	seed := []byte(pdfPasswordPadding + f.get(settings, "O").text)
	seed = append(binary.LittleEndian.AppendUint32(seed, uint32(int64(f.get(settings, "P").number))), id...)
	if revision == 4 && f.get(settings, "EncryptMetadata").is("false") {
		seed = append(seed, 0xFF, 0xFF, 0xFF, 0xFF)
	}
	sum := md5.Sum(seed)
	for i := 0; revision >= 3 && i < 50; i++ {
		sum = md5.Sum(sum[:size])
	}
	c.key = sum[:size]
	if !bytes.HasPrefix(user, c.proof(revision, id)) {
		check(errEncrypted)
	}
	return c
}

// proof returns what the file stores to show that a key is right.
func (c *pdfCipher) proof(revision int, id string) []byte {
	if revision < 3 {
		return applyRC4(c.key, []byte(pdfPasswordPadding))
	}
	sum := md5.Sum([]byte(pdfPasswordPadding + id))
	proof := sum[:]
	for round := range byte(20) {
		key := slices.Clone(c.key)
		for i := range key {
			key[i] ^= round
		}
		proof = applyRC4(key, proof)
	}
	return proof
}

func hashEmptyPassword(salt []byte, revision int) []byte {
	first := sha256.Sum256(salt)
	key := first[:]
	for round, last := 0, 0; revision > 5 && (round < 64 || last > round-32); round++ {
		block, err := aes.NewCipher(key[:16])
		check(err)
		data := bytes.Repeat(key, 64)
		cipher.NewCBCEncrypter(block, key[16:32]).CryptBlocks(data, data)
		choice := 0
		for _, c := range data[:16] {
			choice += int(c)
		}
		short, middle, long := sha256.Sum256(data), sha512.Sum384(data), sha512.Sum512(data)
		key, last = [][]byte{short[:], middle[:], long[:]}[choice%3], int(data[len(data)-1])
	}
	return key[:32]
}

func applyRC4(key, data []byte) []byte {
	stream, err := rc4.NewCipher(key)
	check(err)
	result := make([]byte, len(data))
	stream.XORKeyStream(result, data)
	return result
}

func decryptAES(key, vector, data []byte) []byte {
	block, err := aes.NewCipher(key)
	check(err)
	result := make([]byte, len(data)-len(data)%aes.BlockSize)
	cipher.NewCBCDecrypter(block, vector).CryptBlocks(result, data[:len(result)])
	return result
}

// decrypt returns a string or the data of a stream, whose key depends on the object that holds it.
func (c *pdfCipher) decrypt(data []byte, owner pdfObject) []byte {
	key := c.key
	if c.method != "AESV3" {
		seed := append(slices.Clone(key), byte(owner.id), byte(owner.id>>8), byte(owner.id>>16))
		seed = binary.LittleEndian.AppendUint16(seed, uint16(owner.generation))
		if c.method == "AESV2" {
			seed = append(seed, "sAlT"...)
		}
		sum := md5.Sum(seed)
		key = sum[:min(len(key)+5, md5.Size)]
	}
	switch {
	case c.method == "V2":
		return applyRC4(key, data)
	case c.method != "AESV2" && c.method != "AESV3":
		return data
	case len(data) < 2*aes.BlockSize:
		return nil
	}
	plain := decryptAES(key, data[:aes.BlockSize], data[aes.BlockSize:])
	return plain[:len(plain)-min(int(plain[len(plain)-1]), aes.BlockSize)]
}

func (c *pdfCipher) decryptStrings(o *pdfObject, owner pdfObject) {
	if o.kind == pdfString {
		o.text = string(c.decrypt([]byte(o.text), owner))
	}
	for i := range o.items {
		c.decryptStrings(&o.items[i], owner)
	}
}
