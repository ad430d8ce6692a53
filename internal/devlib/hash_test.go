package devlib

import (
	"hash/crc32"
	"testing"
)

func TestIEEETable(t *testing.T) {
	if ieeeTable != *crc32.IEEETable {
		t.Error("it is not hash/crc32's")
	}
}
