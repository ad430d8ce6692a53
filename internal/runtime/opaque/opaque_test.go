package opaque

import (
	"reflect"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/host"
)

func TestItemLayout(t *testing.T) {
	if outer := reflect.TypeFor[sickle.Item](); outer.NumField() != 1 || outer.Field(0).Type != reflect.TypeFor[host.Item]() {
		t.Errorf("%v holds more or less than a host.Item", outer)
	}
}
