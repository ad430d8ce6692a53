package emu_test

import (
	"testing"

	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/plugin/plugintest"
)

func TestPlugin(t *testing.T) {
	d := emu.New()
	plugintest.Run(t, d)
	if live := d.Live(); live != (emu.Live{}) {
		t.Errorf("left over: %+v", live)
	}
}
