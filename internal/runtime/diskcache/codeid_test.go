package diskcache

import (
	"bytes"
	"os"
	"testing"

	"github.com/sickle/sickle/internal/test/testenv"
)

func TestOnlyTheGoCommandsBuildIDStandsForAProgram(t *testing.T) {
	path, err := os.Executable()
	testenv.Must(t, err)
	program := testenv.Read(t, path)
	id := bytes.TrimSpace(testenv.Run(t, testenv.Command(t, "go", "tool", "buildid", path)))
	readsToTheEnd := func(program []byte) bool {
		r := bytes.NewReader(program)
		return hashOfProgram(r) != nil && r.Len() == 0
	}
	if readsToTheEnd(program) {
		t.Errorf("all of a program with the build ID %s is read", id)
	}
	if !readsToTheEnd(bytes.ReplaceAll(program, id, bytes.Repeat([]byte("x"), len(id)))) {
		t.Error("a build ID that is no hash is trusted")
	}
}
