package image

import (
	"fmt"
	"strings"
)

// Read returns the images of a run of containers, of version 1 or 2. They share
// data's memory.
func Read(data string) ([]Image, error) {
	var images []Image
	for at := 0; at < len(data) || at == 0; {
		c := container{data: data[at:], base: at}
		var err error
		if images, err = c.read(images); err != nil {
			return nil, err
		}
		at += len(c.data)
	}
	return images, nil
}

// container is one container, which is being read.
type container struct {
	data        string
	base        int    // where data starts in the input
	stringBytes uint64 // the size of a string entry
	stringsLeft uint64 // entries may share strings, and must not multiply them without bound
}

func (c *container) errorf(offset uint64, format string, args ...any) error {
	return fmt.Errorf("corrupt container at offset %d: %s", uint64(c.base)+offset, fmt.Sprintf(format, args...))
}

// holds reports whether count records of that size fit from offset on.
func (c *container) holds(offset, count, size uint64) bool {
	n := uint64(len(c.data))
	return offset <= n && count <= (n-offset)/size
}

// read appends the container's images, and cuts c.data at its end.
func (c *container) read(images []Image) ([]Image, error) {
	if !strings.HasPrefix(c.data, Magic[:min(len(Magic), len(c.data))]) {
		return nil, c.errorf(0, "no magic number")
	}
	if len(c.data) < headerBytes {
		return nil, c.errorf(uint64(len(c.data)), "the header is truncated")
	}
	version, size, entriesAt, count := u32(c.data[4:]), u64(c.data[8:]), u64(c.data[16:]), u64(c.data[24:])
	switch version {
	case 1:
		c.stringBytes, count = stringBytesV1, 1
	case 2:
		c.stringBytes = stringBytesV2
	default:
		return nil, c.errorf(4, "version %d is neither 1 nor 2", version)
	}
	if size < headerBytes+entryBytes || size > uint64(len(c.data)) {
		return nil, c.errorf(8, "its size is given as %d bytes, and there are %d", size, len(c.data))
	}
	c.data, c.stringsLeft = c.data[:size], size/c.stringBytes
	if count == 0 || !c.holds(entriesAt, count, entryBytes) {
		return nil, c.errorf(16, "it has no room for %d entries at offset %d", count, entriesAt)
	}
	for i := range count {
		m, err := c.entry(entriesAt + i*entryBytes)
		if err != nil {
			return nil, err
		}
		images = append(images, m)
	}
	return images, nil
}

func (c *container) entry(at uint64) (Image, error) {
	e := c.data[at:]
	m := Image{Format: Format(u32(e)), Kind: Kind(u32(e) >> 16), Flags: u32(e[4:])}
	if m.Kind == oldHIP {
		m.Kind = HIP
	}
	stringsAt, count, dataAt, size := u64(e[8:]), u64(e[16:]), u64(e[24:]), u64(e[32:])
	if !c.holds(dataAt, size, 1) {
		return m, c.errorf(at+24, "it has no room for an image of %d bytes at offset %d", size, dataAt)
	}
	if count > c.stringsLeft || !c.holds(stringsAt, count, c.stringBytes) {
		return m, c.errorf(at+8, "it has no room for %d strings at offset %d", count, stringsAt)
	}
	c.stringsLeft -= count
	m.Data, m.Strings = c.data[dataAt:dataAt+size], make([]String, count)
	for i := range m.Strings {
		var err error
		if m.Strings[i], err = c.stringEntry(stringsAt + uint64(i)*c.stringBytes); err != nil {
			return m, err
		}
	}
	return m, nil
}

func (c *container) stringEntry(at uint64) (s String, err error) {
	if s.Key, err = c.text(at); err != nil {
		return s, err
	}
	if c.stringBytes == stringBytesV1 {
		s.Value, err = c.text(at + 8)
		return s, err
	}
	valueAt, size := u64(c.data[at+8:]), u64(c.data[at+16:])
	if !c.holds(valueAt, size, 1) {
		return s, c.errorf(at+8, "it has no room for a value of %d bytes at offset %d", size, valueAt)
	}
	s.Value = c.data[valueAt : valueAt+size]
	return s, nil
}

// text returns the string, up to a NUL, whose offset is stored at at.
func (c *container) text(at uint64) (string, error) {
	offset := u64(c.data[at:])
	if c.holds(offset, 1, 1) {
		if text, _, ended := strings.Cut(c.data[offset:], "\x00"); ended {
			return text, nil
		}
	}
	return "", c.errorf(at, "the string at offset %d does not end inside it", offset)
}

func u32(s string) uint32 {
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

func u64(s string) uint64 { return uint64(u32(s)) | uint64(u32(s[4:]))<<32 }
