package mpi

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/mpitest"
	"github.com/sickle/sickle/internal/test/testenv"
)

// world is nil in the process that go test started, which only launches jobs.
var world *World

func TestMain(m *testing.M) {
	if !mpitest.IsRank() {
		os.Exit(m.Run())
	}
	var err error
	if world, err = Init(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	if code := m.Run(); code != 0 {
		os.Exit(code)
	}
	if err := world.Close(); err != nil || world.Close() == nil || Send[int](world, nil, nil, 0) != errClosed {
		fmt.Println("closing gave", err, "or left the world open")
		os.Exit(1)
	}
	fmt.Printf("rank %d of %d under %s is done; it passes pointers for %v\n",
		world.Rank(), world.Size(), strings.ReplaceAll(world.lib.name, " ", ""), world.takesPointersOf)
}

func TestJobs(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher, ranks int) {
		out, err := l.Run(t, ranks, "-test.run", "^TestRank")
		if err != nil || strings.Count(out, fmt.Sprintf("of %d under %s is done", ranks, l.Name)) != ranks {
			t.Errorf("%v\n%s", err, out)
		}
	})
}

func TestMissingLibrary(t *testing.T) {
	t.Setenv("SICKLE_MPI", t.TempDir()+"/libmpi.so")
	for range 2 {
		if _, err := Init(); err == nil || !strings.Contains(err.Error(), "cannot load the library that SICKLE_MPI names") {
			t.Errorf("got the error %v", err)
		}
	}
}

func TestLibraryOfAnotherLauncher(t *testing.T) {
	testenv.Tool(t, mpitest.Launchers[1].Program)
	t.Setenv("SICKLE_MPI", mpichFiles[0])
	t.Setenv("UCX_TLS", "self,sm")
	if out, err := mpitest.Launchers[0].Run(t, 2); err == nil || !strings.Contains(out, "started 2 ranks, but MPICH sees 1") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestConstantsAreTheHeaders(t *testing.T) {
	for _, l := range mpitest.Launchers {
		checks := []string{
			fmt.Sprint("MPI_THREAD_SERIALIZED == ", threadSerialized),
			fmt.Sprint("MPI_MAX_ERROR_STRING <= ", longestError),
			fmt.Sprint("sizeof(MPI_Status) <= ", statusBytes),
		}
		for _, c := range constants {
			switch {
			case l.Name == "MPICH":
				checks = append(checks, fmt.Sprint(c.name, " == ", c.mpich))
			case c.openMPI == "":
				checks = append(checks, c.name+" == 0")
			default:
				checks = append(checks, fmt.Sprintf("%s == (void *)&%s", c.name, c.openMPI))
			}
		}
		source := "#include <mpi.h>\n"
		for _, check := range checks {
			source += fmt.Sprintf("_Static_assert(%s, %[1]q);\n", check)
		}
		cmd := testenv.Command(t, l.Compiler, "-c", "-fsyntax-only", "-x", "c", "-")
		cmd.Stdin = strings.NewReader(source)
		out, err := cmd.CombinedOutput()
		conformance.Equal(t, string(out), "")
		conformance.Must(t, err)
	}
}
