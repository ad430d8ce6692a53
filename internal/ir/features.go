package ir

import "strings"

// Features is a set of the kinds of arithmetic that some devices lack.
type Features uint8

// The features. Programs embed these numbers.
const (
	FeatureAtomic64 Features = 1 << iota
	FeatureFloat64
)

// String lists the features, with commas between.
func (f Features) String() string {
	var names []string
	for i, name := range []string{"atomic64", "float64"} {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// Features is what a device needs to compute v.
func (v *Value) Features() (needs Features) {
	if v.Op.IsAtomic() && v.Access.Cell.Size() == 8 {
		needs = FeatureAtomic64
	}
	isFloat64 := v.Type == F64
	for _, arg := range v.Args {
		isFloat64 = isFloat64 || arg.Type == F64
	}
	if isFloat64 {
		needs |= FeatureFloat64
	}
	return needs
}

// Features is what a device needs for f's own code.
func (f *Func) Features() (needs Features) {
	for v := range f.Values {
		needs |= v.Features()
	}
	return needs
}
