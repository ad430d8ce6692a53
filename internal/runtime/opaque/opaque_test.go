package opaque

import (
	"reflect"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/host"
	"github.com/sickle/sickle/internal/runtime"
)

func wraps[Outer, Inner any](t *testing.T) {
	outer, inner := reflect.TypeFor[Outer](), reflect.TypeFor[Inner]()
	if outer.NumField() != 1 || outer.Field(0).Type != inner {
		t.Errorf("%v holds more or less than a %v", outer, inner)
	}
}

func TestLayouts(t *testing.T) {
	wraps[sickle.Queue, runtime.Queue](t)
	wraps[sickle.Device, runtime.Device](t)
	wraps[sickle.Buffer, runtime.Buffer](t)
	wraps[sickle.Range, runtime.Range](t)
	wraps[sickle.LaunchOption, runtime.Option](t)
	wraps[sickle.Item, host.Item](t)
}
