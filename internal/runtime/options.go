package runtime

import (
	"cmp"
	"context"
	"errors"
)

// Options are the settings of a launch.
type Options struct {
	Offset                [3]int
	Name                  string
	FastMath, Reassociate bool
	Context               context.Context // may be nil
	// Awaited keeps a failure from the queue's Wait. The caller learns of it by
	// bringing what the launch wrote, in a buffer or [Scratch], to the host.
	Awaited bool
	Err     error // of an option that was not valid
}

// Option changes one setting. The zero Option changes none.
type Option struct {
	set                Options
	hasOffset, hasName bool
}

// Offset sets [Options.Offset].
func Offset(x int, yz ...int) Option {
	if len(yz) > 2 {
		return invalid(errDimensions)
	}
	offset := [3]int{x}
	copy(offset[1:], yz)
	return Option{set: Options{Offset: offset}, hasOffset: true}
}

// FastMath sets [Options.FastMath].
func FastMath() Option { return Option{set: Options{FastMath: true}} }

// Reassociate sets [Options.Reassociate].
func Reassociate() Option { return Option{set: Options{Reassociate: true}} }

// Name sets [Options.Name].
func Name(name string) Option { return Option{set: Options{Name: name}, hasName: true} }

// Awaited sets [Options.Awaited].
func Awaited() Option { return Option{set: Options{Awaited: true}} }

// invalid makes the launch fail.
func invalid(err error) Option { return Option{set: Options{Err: err}} }

// Context sets [Options.Context].
func Context(c context.Context) Option {
	if c == nil {
		return invalid(errors.New("sickle: nil Context"))
	}
	return Option{set: Options{Context: c}}
}

// Apply applies an option. Of two for one setting, the later wins.
func (o *Options) Apply(opt Option) {
	if opt.hasOffset {
		o.Offset = opt.set.Offset
	}
	if opt.hasName {
		o.Name = opt.set.Name
	}
	if opt.set.Context != nil {
		o.Context = opt.set.Context
	}
	o.FastMath = o.FastMath || opt.set.FastMath
	o.Reassociate = o.Reassociate || opt.set.Reassociate
	o.Awaited = o.Awaited || opt.set.Awaited
	o.Err = cmp.Or(o.Err, opt.set.Err)
}
