package conformance

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash/adler32"
	"hash/crc32"
	"hash/crc64"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"testing"
)

// hashed is long enough for several blocks of each hash.
var hashed = strings.Repeat("The quick brown fox jumps over the lazy dog. ", 7)

func TestChecksums(t *testing.T) {
	data, castagnoli, ecma := []byte(hashed), crc32.MakeTable(crc32.Castagnoli), crc64.MakeTable(crc64.ECMA)
	Agree(t, 6, func(i int) [6]uint64 {
		part, ieee, fowler := data[:i*i*12], crc32.NewIEEE(), fnv.New64a()
		ieee.Write(part)
		fowler.Write([]byte(hashed[i:]))
		return [...]uint64{uint64(crc32.ChecksumIEEE([]byte(hashed[i:]))), uint64(ieee.Sum32()), uint64(crc32.Checksum(part, castagnoli)),
			crc64.Checksum(part, ecma), uint64(adler32.Checksum(part)), fowler.Sum64()}
	})
}

func TestDigests(t *testing.T) {
	Costly(t)
	data := []byte(hashed)
	part := func(i int) []byte { return data[:i*i*33] }
	Agree(t, 4, func(i int) [16]byte { return md5.Sum(part(i)) })
	Agree(t, 4, func(i int) [20]byte { return sha1.Sum(part(i)) })
	Agree(t, 4, func(i int) [32]byte { return sha256.Sum256([]byte(hashed[:i*i*33])) })
	Agree(t, 4, func(i int) [64]byte { return sha512.Sum512(part(i)) })
	Agree(t, 4, func(i int) [32]byte { return sha3.Sum256(part(i)) })
}

func TestChaCha8(t *testing.T) {
	Agree(t, 3, func(i int) (mixed uint64) {
		source := rand.NewChaCha8([32]byte{1: 7, 30: byte(i)})
		for range 130 { // past the first change of key
			mixed = mixed*31 + source.Uint64()
		}
		return mixed
	})
}

func TestHexAndBase64(t *testing.T) {
	data := []byte("c0ffee+/QQ==")
	Agree(t, len(data), func(i int) (r struct {
		encoded, decoded [2][24]byte
		valid            [2]bool
	}) {
		hex.Encode(r.encoded[0][:], data[:i])
		base64.URLEncoding.Encode(r.encoded[1][:], data[:i])
		_, hexErr := hex.Decode(r.decoded[0][:], data[:i])
		_, base64Err := base64.StdEncoding.Decode(r.decoded[1][:], data[i:])
		r.valid = [...]bool{hexErr == nil, base64Err == nil}
		return r
	})
}
