package conformance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/testenv"
)

// writtenTo returns what f writes to os.Stdout or os.Stderr.
func writtenTo(t *testing.T, stream **os.File, f func()) string {
	file, err := os.CreateTemp("", "output") // Wine cannot empty a t.TempDir
	Must(t, err)
	defer os.Remove(file.Name())
	saved := *stream
	*stream = file
	defer func() { *stream = saved; file.Close() }()
	f()
	return string(testenv.Read(t, file.Name()))
}

func tracef(format string, args ...any) { fmt.Printf(format, args...) }

func TestPrinting(t *testing.T) {
	Costly(t)
	names := []string{"zero", "one"}
	body := func(i int) {
		fmt.Println(i, int8(-i), uint64(i)<<63, float32(i)/3, 1e21, i > 0, complex(float32(i), 2), names[i])
		fmt.Print(i, i, names[i], i, "\n")
		fmt.Printf("%-5s|%03d|%x|%c|%8.3e|%T|100%%\n", names[i], i, "hi", 'é', 0.1, uint16(i))
		fmt.Printf("%v %+v %v\n", planar{i, 2}, planar{}, [2]bool{true})
		fmt.Println("name:"+names[i], errOdd)
		boxed := [2]any{planar{i, 2}, phase(i)}
		fmt.Printf("%+v %v %d %v\n", boxed[i-1], boxed[i], boxed[i], names)
		var own [2]byte
		for j := range 2 {
			own[i%2] = 'a' + byte(i+j)
			fmt.Printf("%x %s\n", own, string(own[i:]))
			tracef("%d of %s\n", j, names[i])
		}
	}
	want := writtenTo(t, &os.Stdout, func() { body(1) })
	Each(t, func(t *testing.T, q *sickle.Queue) {
		var err error
		got := writtenTo(t, &os.Stdout, func() {
			if err = q.For(1, body, sickle.Offset(1)); err == nil {
				err = q.Wait()
			}
		})
		Launched(t, q, err)
		Equal(t, got, want)
	})
}

func TestBuiltinPrintAndTheCapOnOutput(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("Go's own print has no cap, and does not go through os.Stderr")
		}
		name := "x"
		run := func(n int) string {
			return writtenTo(t, &os.Stderr, func() {
				Launched(t, q, q.For(n, func(i int) {
					print(i, name, int8(-3))
					println("", "in "+name, true, float32(i)+0.5)
				}))
				Must(t, q.Wait())
			})
		}
		Equal(t, run(1), "0x-3 in x true 0.5\n")
		if flood := run(100_000); !strings.HasSuffix(flood, "the rest was dropped\n") {
			t.Errorf("no notice after %d bytes of output", len(flood))
		}
	})
}
