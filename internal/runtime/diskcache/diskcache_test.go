package diskcache

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/sickle/sickle/internal/test/testenv"
)

var must = testenv.Must

func TestDamagedEntriesMiss(t *testing.T) {
	c, key, other := Cache{t.TempDir(), 1 << 20}, KeyOf([]byte("ab"), []byte("c")), KeyOf([]byte("a"), []byte("bc"))
	c.Put(other, []byte("other code"))
	c.Put(key, []byte("code"))
	whole := testenv.Read(t, c.path(key))
	misplaced := testenv.Read(t, c.path(other))
	for _, damaged := range [][]byte{nil, whole[:10], whole[:len(whole)-1], bytes.Replace(whole, []byte("code"), []byte("cope"), 1), misplaced} {
		must(t, os.WriteFile(c.path(key), damaged, 0o600))
		if data, ok := c.Get(key); ok {
			t.Errorf("got %q from a damaged entry", data)
		}
		c.Put(key, []byte("code"))
		if data, _ := c.Get(key); string(data) != "code" {
			t.Errorf("got %q from a mended entry", data)
		}
	}
}

func TestNoFolderMisses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for _, setting := range []string{"off", file} {
		t.Setenv("SICKLE_CACHE", setting)
		Default().Put(Key{}, []byte("code"))
		if _, ok := Default().Get(Key{}); ok {
			t.Errorf("SICKLE_CACHE=%s holds an entry", setting)
		}
	}
}

func TestLeastRecentlyUsedMakeRoom(t *testing.T) {
	c := Cache{t.TempDir(), 3500}
	foreign := filepath.Join(c.Dir, "notes.txt")
	must(t, os.WriteFile(foreign, make([]byte, 5000), 0o600))
	for i := range byte(3) {
		c.Put(Key{i}, make([]byte, 1000))
		must(t, os.Chtimes(c.path(Key{i}), time.Time{}, time.Now().Add(time.Duration(i)*time.Minute-time.Hour)))
	}
	c.Get(Key{0})
	c.Put(Key{3}, make([]byte, 1000))
	for i, want := range []bool{true, false, true, true} {
		if _, ok := c.Get(Key{byte(i)}); ok != want {
			t.Errorf("entry %d is kept: %v", i, ok)
		}
	}
	_, err := os.Stat(foreign)
	must(t, err)
}

func TestReadersSeeWholeEntries(t *testing.T) {
	c, data := Cache{t.TempDir(), 1 << 30}, bytes.Repeat([]byte("code"), 1<<14)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 20 {
				c.Put(Key{}, data)
				if got, _ := c.Get(Key{}); !bytes.Equal(got, data) {
					t.Errorf("got %d bytes of %d", len(got), len(data))
				}
			}
		})
	}
	all.Wait()
}

func (c Cache) path(k Key) string { return filepath.Join(c.Dir, k.fileName()) }

func TestWhatOthersCanWriteMisses(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	c := Cache{t.TempDir(), 1 << 20}
	c.Put(Key{}, []byte("code"))
	for _, path := range []string{c.Dir, c.path(Key{})} {
		for mode, want := range map[os.FileMode]bool{0o770: false, 0o707: false, 0o777 | os.ModeSticky: false, 0o755: true} {
			must(t, os.Chmod(path, mode))
			if _, ok := c.Get(Key{}); ok != want {
				t.Errorf("with %s at %v, a hit: %v", path, mode, ok)
			}
		}
		must(t, os.Chmod(path, 0o700))
		if os.Chown(path, os.Geteuid()+1, -1) == nil { // only root may
			if _, ok := c.Get(Key{}); ok {
				t.Errorf("a hit, though another user owns %s", path)
			}
			must(t, os.Chown(path, os.Geteuid(), -1))
		}
	}
}

func TestCodecKeepsEveryField(t *testing.T) {
	type node struct {
		next  *node
		name  string
		data  []byte
		sizes [2]int16
	}
	type all struct {
		nodes []*node
		table map[int]float64
		empty []uint64
		flag  bool
		none  error
	}
	shared := &node{name: "x", data: []byte{1, 2}, sizes: [2]int16{-1, 7}}
	want := all{[]*node{shared, {next: shared, name: "x"}, nil}, map[int]float64{1: 0.5, -3: 2, 9: 1}, []uint64{}, true, nil}
	data := Encode(&want)
	var got all
	rest, ok := Decode(append(data, 42), &got)
	if !ok || !bytes.Equal(rest, []byte{42}) || !reflect.DeepEqual(got, want) || !bytes.Equal(Encode(&got), data) {
		t.Errorf("got %+v and the rest %v", got, rest)
	}
	if want.none = os.ErrClosed; EncodeWhole(&want) != nil || EncodeWhole(&[]func(){t.Fail}) != nil {
		t.Error("an entry left out an interface or a func")
	}
	for n := range data {
		if _, ok := Decode(data[:n], new(all)); ok {
			t.Errorf("decoded %d bytes of %d", n, len(data))
		}
	}
}
