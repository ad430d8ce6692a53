package conformance

import (
	"errors"
	"fmt"
	"image/color"
	"testing"
)

// These programs do what few do, and what the language allows.

func TestAVariableNamedAsTheCompilersOwn(t *testing.T) {
	Agree(t, 2, func(i int) int {
		varargs := [2]any{1, i}
		varargs[0] = "one"
		panic(fmt.Sprintf("%v %v", varargs[:]...))
	})
}

func lengthTimes[T any](array [3]T, factor int) func(int) int {
	return func(i int) int { return len(array) * factor * i }
}

func TestACaptureThatOnlyAConstantNames(t *testing.T) {
	Agree(t, 3, lengthTimes([3]int16{}, 7))
}

type (
	faultList   struct{ _ []int }
	callbackBox struct{ _ func() }
)

func (faultList) Error() string { return "faults" }

func TestUncomparableTypes(t *testing.T) {
	var list error = faultList{}
	Agree(t, 2, func(i int) bool {
		if i == 0 {
			return errors.Is(list, faultList{})
		}
		var x any = callbackBox{}
		y := x
		return x == y
	})
}

// ticket counts how often it has been printed.
type ticket struct{ counts *[100]int }

func (t ticket) String() string {
	t.counts[0]++
	return ""
}

func TestAStringMethodThatWrites(t *testing.T) {
	Agree(t, 1, func(i int) int {
		counts := new([100]int)
		before := *counts
		fmt.Print(ticket{counts})
		return before[i]*10 + counts[i]
	})
}

type masked int

func (masked) Format(f fmt.State, _ rune) { fmt.Fprint(f, "***") }

func TestAFormatMethodIsNotPassedOver(t *testing.T) {
	refusedOffHost(t, "has a Format method", func(i int) { fmt.Println(masked(i)) })
}

func TestAColourModelIsAVariable(t *testing.T) {
	defer func(model color.Model) { color.Gray16Model = model }(color.Gray16Model)
	color.Gray16Model = color.AlphaModel
	Agree(t, 2, func(i int) uint32 {
		red, _, _, _ := color.Gray16Model.Convert(color.RGBA{R: uint8(i), A: 200}).RGBA()
		return red
	})
}
