package main

import (
	"bytes"
	"encoding/binary"
)

// An orientation is Exif's number, from 1 to 8, for how a camera was held. Phones
// save a photograph on its side with this note, and image/jpeg ignores it.
type orientation int

const upright orientation = 1

func (o orientation) transposed() bool { return o >= 5 }

// size is the upright size of a stored picture.
func (o orientation) size(width, height int) (int, int) {
	if o.transposed() {
		return height, width
	}
	return width, height
}

// source is where a pixel of the upright picture, which has that size, is stored.
func (o orientation) source(x, y, width, height int) (int, int) {
	if o == 2 || o == 3 || o == 6 || o == 7 {
		x = width - 1 - x
	}
	if o == 3 || o == 4 || o == 7 || o == 8 {
		y = height - 1 - y
	}
	if o.transposed() {
		return y, x
	}
	return x, y
}

// orientationOf reads a JPEG file's orientation. Any other file is upright.
func orientationOf(file []byte) orientation {
	const exifSegment = 0xe1
	rest, isJPEG := bytes.CutPrefix(file, []byte{0xff, 0xd8})
	for isJPEG && len(rest) >= 4 && rest[0] == 0xff {
		end := min(max(2+int(binary.BigEndian.Uint16(rest[2:])), 4), len(rest))
		if tiff, ok := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); ok && rest[1] == exifSegment {
			return tiffOrientation(tiff)
		}
		rest = rest[end:]
	}
	return upright
}

// tiffOrientation searches the first directory, which is a count and then the entries.
func tiffOrientation(tiff []byte) orientation {
	const header, entrySize, orientationTag = 8, 12, 0x112
	if len(tiff) < header {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(order.Uint32(tiff[4:]), uint32(len(tiff)-2)):]
	for i := range min(int(order.Uint16(directory)), (len(directory)-2)/entrySize) {
		entry := directory[2+i*entrySize:]
		if value := order.Uint16(entry[8:]); order.Uint16(entry) == orientationTag && 1 <= value && value <= 8 {
			return orientation(value)
		}
	}
	return upright
}
