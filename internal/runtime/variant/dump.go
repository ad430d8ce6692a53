package variant

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// dump writes the stages of one compilation to the folder that SICKLE_DUMP names.
type dump struct {
	number int64
	prefix string
	stages int
	err    error
}

var dumps atomic.Int64

func newDump(linked *ir.Func) *dump {
	dir := os.Getenv("SICKLE_DUMP")
	if dir == "" {
		return nil
	}
	number := dumps.Add(1)
	d := &dump{number: number, prefix: filepath.Join(dir, fmt.Sprintf("%s.%d", target.Entry(linked), number))}
	d.err = os.MkdirAll(dir, 0o777)
	d.stage("linked", linked)
	return d
}

func (d *dump) stage(name string, f *ir.Func) {
	d.write(fmt.Sprintf(".%02d-%s.ir", d.stages, name), func() []byte { return []byte(f.String()) })
	d.stages++
}

func (d *dump) write(suffix string, content func() []byte) {
	if d.err == nil {
		d.err = os.WriteFile(d.prefix+suffix, content(), 0o666)
	}
}

func (d *dump) finish() error {
	if d.err == nil {
		return nil
	}
	return fmt.Errorf("writing to the folder that SICKLE_DUMP names: %w", d.err)
}
