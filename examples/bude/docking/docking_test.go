package docking

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/conformance"
)

func TestPairEnergy(t *testing.T) {
	for _, c := range []struct {
		name           string
		l, p           Params
		distance, want float32
	}{
		{"far apart", Params{70, 1, -1, 1}, Params{70, 1, -1, 1}, 8, 0},
		{"collision", Params{Radius: 1}, Params{Radius: 1}, 1, 38},
		{"charge", Params{0, 1, 0, 1}, Params{0, 1, 0, 2}, 3, 45},
		{"long range", Params{70, 1, 0, 1}, Params{70, 1, 0, 2}, 5, 22.5},
		{"attraction", Params{69, 1, 0, 1}, Params{0, 1, 0, 2}, 3, -45},
		{"both shun water", Params{0, 1, -1, 0}, Params{0, 1, -3, 0}, 4.75, -2},
		{"the protein shuns water", Params{0, 1, 1, 0}, Params{0, 1, -3, 0}, 2.5, 2},
		{"the ligand shuns water", Params{0, 1, -1, 0}, Params{0, 1, 3, 0}, 2.5, 2},
		{"a neutral ligand", Params{0, 1, 0, 0}, Params{0, 1, -3, 0}, 2.5, -1.5},
		{"a neutral protein", Params{0, 1, -1, 0}, Params{0, 1, 0, 0}, 2.5, 0},
	} {
		if got := pairEnergy(c.l, c.p, c.distance); got != c.want {
			t.Errorf("%s: got %g, want %g", c.name, got, c.want)
		}
	}
}

// writeDeck saves a deck of two poses, with its text as a Windows editor would.
func writeDeck(t *testing.T) (string, *Deck) {
	dir, d := t.TempDir(), Invent(5, 3, 2)
	for name, records := range map[string]any{
		proteinFile: d.Protein, ligandFile: d.Ligand, forceFieldFile: d.ForceField,
		posesFile:    slices.Concat(slices.Concat(d.Angles[:]...), slices.Concat(d.Shifts[:]...)),
		energiesFile: []byte("\ufeff1.5\r\n-2\r\n"),
	} {
		data, err := binary.Append(nil, binary.LittleEndian, records)
		conformance.Must(t, err)
		conformance.Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
	}
	return dir, d
}

func TestRead(t *testing.T) {
	dir, want := writeDeck(t)
	got, energies, err := Read(dir)
	conformance.Must(t, err)
	if got.Poses() != 2 || got.Energy(1) != want.Energy(1) || !slices.Equal(energies, []float32{1.5, -2}) {
		t.Errorf("read %v and %v, want %v", got, energies, want)
	}
}

func TestReadNamesBadFile(t *testing.T) {
	for _, name := range []string{proteinFile, ligandFile, forceFieldFile, posesFile, energiesFile} {
		for how, damage := range map[string]func(string) error{
			"missing":   os.Remove,
			"empty":     func(path string) error { return os.Truncate(path, 0) },
			"truncated": func(path string) error { return os.Truncate(path, 7) },
		} {
			dir, _ := writeDeck(t)
			conformance.Must(t, damage(filepath.Join(dir, name)))
			if _, _, err := Read(dir); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s %s: got error %v", how, name, err)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	for got, pass := range map[float32]bool{100.02: true, 100.03: false, float32(math.NaN()): false} {
		if _, err := Check([]float32{got}, []float32{100}); (err == nil) != pass {
			t.Errorf("%g for 100: got error %v", got, err)
		}
	}
}
