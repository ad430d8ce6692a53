package abi

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/sickle/sickle/internal/image"
	"github.com/sickle/sickle/internal/ir"
)

func TestAnUnknownVersionFailsOnlyItsOwnFunction(t *testing.T) {
	var container []byte
	for id, name := range []string{"good", "future"} {
		f := ir.NewFunc(name)
		f.ID, f.Entry().Exit = uint64(id), ir.ExitReturn
		m := Image(f)
		if name == "future" {
			m.Data = "\x7e" + m.Data[1:] // version 63
		}
		var err error
		if container, err = image.Append(container, m); err != nil {
			t.Fatal(err)
		}
	}
	p := Open(&Contents{Container: string(container)})
	if _, err := p.Func(1); err == nil || !strings.Contains(err.Error(), "future") || !strings.Contains(err.Error(), "version 63") {
		t.Errorf("the newer image gives %v", err)
	}
	if f, err := p.Func(0); err != nil || f.Name != "good" {
		t.Errorf("the other gives %v, %v", f, err)
	}
	if f, err := p.Func(2); f != nil || err != nil {
		t.Errorf("an absent one gives %v, %v", f, err)
	}
}

func TestGlobal(t *testing.T) {
	var a, b int
	p := Open(&Contents{Globals: []Global{{"p.a", unsafe.Pointer(&a)}, {"p.b", unsafe.Pointer(&b)}}})
	if p.Global("p.b") != unsafe.Pointer(&b) || p.Global("p.aa") != nil {
		t.Errorf("p.b is at %p, and p.aa at %p", p.Global("p.b"), p.Global("p.aa"))
	}
}
