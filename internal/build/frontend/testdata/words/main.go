// Words prints the type words of many types, all of them different.
package main

import (
	"fmt"
	"image"
	"reflect"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	v "github.com/sickle/sickle/internal/build/frontend/testdata/words/v.2"
)

func show[T any]() {
	t := reflect.TypeFor[T]()
	fmt.Printf("word %016x %v\n", abi.TypeWord(t), t)
}

type (
	celsius        float64
	alias          = celsius
	node           struct{ next *node }
	cycle          []cycle
	stateFn        func() stateFn
	phantom[T any] struct{}
	pair[K, V any] struct {
		k K
		v *pair[V, K]
	}
	shape interface {
		area() float64
		Scale(float64) shape
	}
)

func first() {
	type local int
	show[local]()
	show[*local]()
	show[phantom[local]]()
}

func second() {
	type local uint
	show[local]()
	show[*local]()
}

func generic[T any]() {
	type inner struct{ n int }
	type innerGeneric[U any] struct{}
	show[inner]()
	show[[]inner]()
	show[phantom[inner]]()
	show[innerGeneric[bool]]()
}

func main() {
	show[bool]()
	show[byte]()
	show[rune]()
	show[int]()
	show[uintptr]()
	show[complex64]()
	show[string]()
	show[unsafe.Pointer]()
	show[error]()
	show[*error]()
	show[any]()
	show[alias]()
	show[time.Duration]()
	show[*image.RGBA]()
	show[image.Image]()
	show[node]()
	show[cycle]()
	show[stateFn]()
	show[shape]()
	show[interface{ Get() int }]()
	show[interface{ Get() float64 }]()
	show[interface{ Put() int }]()
	show[interface {
		shape
		error
		Zoom(v.T, ...byte) (pair[v.T, any], <-chan struct{ celsius })
	}]()
	show[[3]int]()
	show[[4]int]()
	show[[1]*int]()
	show[map[string][]int]()
	show[chan int]()
	show[<-chan int]()
	show[chan<- int]()
	show[func(int, ...string) (int, error)]()
	show[func(int, []string) (int, error)]()
	show[func(int)]()
	show[func() int]()
	show[struct{ hidden int }]()
	show[v.Unnamed]()
	show[struct{ X int }]()
	show[struct {
		X int `tag:"}"`
	}]()
	show[struct{ celsius }]()
	show[struct{ celsius celsius }]()
	show[struct {
		_ struct{}
		p *int
	}]()
	show[v.T]()
	show[pair[int, string]]()
	show[pair[string, int]]()
	show[phantom[byte]]()
	show[phantom[any]]()
	show[phantom[error]]()
	show[phantom[alias]]()
	show[phantom[v.T]]()
	show[phantom[unsafe.Pointer]]()
	show[phantom[*image.RGBA]]()
	show[phantom[pair[v.T, []rune]]]()
	show[phantom[map[string][2]int]]()
	show[phantom[chan (<-chan int)]]()
	show[phantom[func(int, ...celsius) (bool, error)]]()
	show[phantom[struct {
		x int `tag:"{"`
	}]]()
	first()
	second()
	generic[int]()
	generic[celsius]()
}
