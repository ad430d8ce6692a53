package runtime_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

func TestBufferThatAPeerHasOutlivesItsWriter(t *testing.T) {
	first, second, x := newRig(t, likeGPU), newRig(t, likeGPU), make([]int32, 5000)
	b, y := conformance.Hold(t, x), make([]int32, 1)
	conformance.Hold(t, y)
	writer, reader := first.queue(t), second.queue(t)
	must(t, sickle.Fill(writer, x, 7))
	must(t, errors.Join(sickle.Copy(reader, y, x[:1]), sickle.Copy(reader, x[:4999], x[1:]), reader.Wait()))
	conformance.Equal(t, writer.Stats().BytesToHost, 0)
	first.Lose()
	testenv.ErrorIs(t, errors.Join(sickle.Fill(writer, make([]int32, 1), 0), sickle.Fill(writer, y, 0), writer.Wait()), plugin.ErrDeviceLost)
	must(t, b.View(func() { conformance.Equal(t, x, slices.Repeat([]int32{7}, 5000)) }))
}

func TestBufferGoesThroughTheHostIfPeersFail(t *testing.T) {
	first, second, x, y := newRig(t), newRig(t), make([]int32, 100), make([]int32, 100)
	second.SetHook(func(call string) error {
		if call == "CopyFromPeer" {
			return errors.ErrUnsupported
		}
		return nil
	})
	b, writer := conformance.Hold(t, x, y), first.queue(t)
	must(t, errors.Join(sickle.Fill(writer, x, 7), sickle.Copy(second.queue(t), y, x)))
	conformance.Equal(t, writer.Stats().BytesToHost, 400)
	must(t, b.View(func() { conformance.Equal(t, y, slices.Repeat([]int32{7}, 100)) }))
}
