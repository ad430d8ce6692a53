package conformance

import (
	"bytes"
	"math"
	"reflect"
	"strings"
	"testing"
	"unsafe"
)

func wordAt(p unsafe.Pointer, offset uintptr) uint64 {
	return *(*uint64)(unsafe.Pointer(uintptr(p) + offset))
}

func TestWordsFromBytes(t *testing.T) {
	data := Table(64, func(i int) byte { return byte(i*i + 1) })
	header := &struct {
		n     int
		bytes [32]byte
	}{bytes: [32]byte(data)}
	Agree(t, 16, func(i int) [5]uint64 {
		var own [24]byte
		*(*uint32)(unsafe.Pointer(&own[i])) = 0x01020304
		pair := (*[2]uint32)(unsafe.Add(unsafe.Pointer(&data[0]), i))
		words := unsafe.Slice((*uint16)(unsafe.Pointer(&data[2*i])), 3)
		return [5]uint64{
			wordAt(unsafe.Pointer(&data[0]), uintptr(i)), wordAt(unsafe.Pointer(&own), 3), uint64(pair[i%2]),
			uint64(words[i%3]), wordAt(unsafe.Pointer(&header.bytes[i]), 8),
		}
	})
}

func TestStringAndSliceHeaders(t *testing.T) {
	text, data := "some text", []byte("other bytes")
	Agree(t, 9, func(i int) [4]byte {
		b, s := data[1:], text
		var viewed []byte
		//lint:ignore SA1019 libraries still do this
		from, to := (*reflect.StringHeader)(unsafe.Pointer(&s)), (*reflect.SliceHeader)(unsafe.Pointer(&viewed))
		to.Data, to.Len, to.Cap = from.Data, from.Len, from.Len
		padded := struct {
			string
			int
		}{s, len(s)}
		return [4]byte{(*(*string)(unsafe.Pointer(&b)))[i], viewed[i], (*(*[]byte)(unsafe.Pointer(&padded)))[i],
			unsafe.Slice(unsafe.StringData(s), len(s))[i]}
	})
}

func overlap(a, b []int32) bool {
	address := func(p *int32) uintptr { return uintptr(unsafe.Pointer(p)) }
	return address(&a[0]) <= address(&b[len(b)-1]) && address(&b[0]) <= address(&a[len(a)-1])
}

func TestOverlapByAddress(t *testing.T) {
	all := make([]int32, 16)
	part := all[6:9]
	Agree(t, 12, func(i int) [3]bool {
		var own [8]int32
		return [3]bool{overlap(all[i:i+2], part) && all[i] == 0, overlap(own[i/2:][:2], own[3:4]), overlap(own[:], all)}
	})
}

func TestUnsafeCastsAndViews(t *testing.T) {
	data := []byte("some bytes")
	Agree(t, len(data), func(i int) (r struct {
		bits   uint32
		halves [2]uint32
		float  float64
		found  [2]int
	}) {
		x, y := float32(i)/3, math.Pi*float64(i)
		r.bits, r.halves = *(*uint32)(unsafe.Pointer(&x)), *(*[2]uint32)(unsafe.Pointer(&y))
		*(*int64)(unsafe.Pointer(&r.float)) = int64(i) << 52
		text := sampleTexts[i]
		r.found = [...]int{strings.Index(unsafe.String(&data[i], len(data)-i), "e"), bytes.IndexByte(unsafe.Slice(unsafe.StringData(text), len(text)), 'b')}
		return r
	})
}
