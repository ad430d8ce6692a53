package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sickle/sickle"
)

// standardOutput returns what f writes to os.Stdout.
func standardOutput(t *testing.T, f func()) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	Must(t, err)
	saved := os.Stdout
	os.Stdout = file
	defer func() { os.Stdout = saved; file.Close() }()
	f()
	text, err := os.ReadFile(file.Name())
	Must(t, err)
	return string(text)
}

func tracef(format string, args ...any) { fmt.Printf(format, args...) }

func TestPrinting(t *testing.T) {
	names := []string{"zero", "one"}
	body := func(i int) {
		fmt.Println(i, int8(-i), uint64(i)<<63, float32(i)/3, 1e21, i > 0, complex(float32(i), 2), names[i])
		fmt.Print(i, i, names[i], i, "\n")
		fmt.Printf("%-5s|%03d|%x|%c|%8.3e|%T|100%%\n", names[i], i, "hi", 'é', 0.1, uint16(i))
		fmt.Printf("%v %+v %v\n", planar{i, 2}, planar{}, [2]bool{true})
		fmt.Println("name:"+names[i], errOdd)
		for j := range 2 {
			tracef("%d of %s\n", j, names[i])
		}
	}
	want := standardOutput(t, func() { body(1) })
	Each(t, func(t *testing.T, q *sickle.Queue) {
		var err error
		got := standardOutput(t, func() {
			if err = q.For(1, body, sickle.Offset(1)); err == nil {
				err = q.Wait()
			}
		})
		Launched(t, q, err)
		Equal(t, got, want)
	})
}
