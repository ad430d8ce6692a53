package abi

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
)

func TestAnUnknownVersionFailsOnlyItsOwnFunction(t *testing.T) {
	good, future := ir.NewFunc("good"), ir.NewFunc("future")
	good.Entry().Exit, future.Entry().Exit, future.ID = ir.ExitReturn, ir.ExitReturn, 1
	c, err := Pack([]*ir.Func{future, good})
	if err != nil {
		t.Fatal(err)
	}
	code := string(future.Encode())
	c.Containers = strings.Replace(c.Containers, code, "\x7e"+code[1:], 1) // version 63
	p := Open(c)
	_, err = p.Func(1)
	if err == nil || !strings.Contains(err.Error(), "future") || !strings.Contains(err.Error(), "version 63") {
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
