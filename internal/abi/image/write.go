package image

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// Append appends a container that holds the image. It has version 1, which
// every release of LLVM reads, so several images take several containers in a row.
func Append(out []byte, m *Image) ([]byte, error) {
	const stringsAt = headerBytes + entryBytes
	var (
		textAt  = stringsAt + stringBytesV1*len(m.Strings)
		text    []byte
		offsets []int
	)
	for _, s := range m.Strings {
		if strings.ContainsRune(s.Key+s.Value, 0) {
			return nil, fmt.Errorf("the image's string %q holds a NUL", s.Key)
		}
		for _, part := range []string{s.Key, s.Value} {
			offsets = append(offsets, textAt+len(text))
			text = append(append(text, part...), 0)
		}
	}
	dataAt := aligned(textAt + len(text))
	size := aligned(dataAt + len(m.Data))

	le, start := binary.LittleEndian, len(out)
	words := func(xs ...int) {
		for _, x := range xs {
			out = le.AppendUint64(out, uint64(x))
		}
	}
	padTo := func(offset int) { out = append(out, make([]byte, start+offset-len(out))...) }

	out = le.AppendUint32(append(out, Magic...), 1)
	words(size, headerBytes, entryBytes)
	out = le.AppendUint32(le.AppendUint16(le.AppendUint16(out, uint16(m.Format)), uint16(m.Kind)), m.Flags)
	words(stringsAt, len(m.Strings), dataAt, len(m.Data))
	words(offsets...)
	out = append(out, text...)
	padTo(dataAt)
	out = append(out, m.Data...)
	padTo(size)
	return out, nil
}

func aligned(n int) int { return (n + alignment - 1) &^ (alignment - 1) }
