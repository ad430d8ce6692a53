package docking

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The files of a deck. All but the last hold little-endian records.
const (
	proteinFile    = "protein.in"
	ligandFile     = "ligand.in"
	forceFieldFile = "forcefield.in"
	posesFile      = "poses.in" // an array for each angle, then one for each shift
	energiesFile   = "ref_energies.out"
)

// Read reads the deck in a folder, and the energy that each pose should have.
func Read(dir string) (d *Deck, energies []float32, err error) {
	d = new(Deck)
	if d.ForceField, err = readRecords[Params](filepath.Join(dir, forceFieldFile), 1); err != nil {
		return nil, nil, err
	}
	if d.Protein, err = readAtoms(filepath.Join(dir, proteinFile), len(d.ForceField)); err != nil {
		return nil, nil, err
	}
	if d.Ligand, err = readAtoms(filepath.Join(dir, ligandFile), len(d.ForceField)); err != nil {
		return nil, nil, err
	}
	poses, err := readRecords[float32](filepath.Join(dir, posesFile), 6)
	if err != nil {
		return nil, nil, err
	}
	n := len(poses) / 6
	for axis := range 3 {
		d.Angles[axis], d.Shifts[axis] = poses[axis*n:][:n], poses[(3+axis)*n:][:n]
	}
	if energies, err = readEnergies(filepath.Join(dir, energiesFile)); err != nil {
		return nil, nil, err
	}
	if len(energies) != n {
		return nil, nil, fmt.Errorf("%s: %s has %d poses but %s has %d energies, so one is truncated",
			dir, posesFile, n, energiesFile, len(energies))
	}
	return d, energies, nil
}

// readRecords reads a file that holds one or more sets of perSet records.
func readRecords[T any](path string, perSet int) ([]T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	size := binary.Size(new(T))
	if len(data) == 0 || len(data)%(size*perSet) != 0 {
		return nil, fmt.Errorf("%s is truncated: it has %d bytes, and a record takes %d", path, len(data), size*perSet)
	}
	records := make([]T, len(data)/size)
	_, err = binary.Decode(data, binary.LittleEndian, records)
	return records, err
}

func readAtoms(path string, types int) ([]Atom, error) {
	atoms, err := readRecords[Atom](path, 1)
	for i, a := range atoms {
		if a.Type < 0 || int(a.Type) >= types {
			return nil, fmt.Errorf("%s: atom %d has type %d, but %s has only %d types", path, i, a.Type, forceFieldFile, types)
		}
	}
	return atoms, err
}

func readEnergies(path string) ([]float32, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var energies []float32
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		energy, err := strconv.ParseFloat(line, 32)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %.40q is not a number in UTF-8 text", path, i+1, line)
		}
		energies = append(energies, float32(energy))
	}
	return energies, nil
}

// Invent makes a deck of random atoms, the same for the same sizes.
func Invent(protein, ligand, poses int) *Deck {
	r := rand.New(rand.NewPCG(1, 2))
	within := func(limit float32) float32 { return limit * (2*r.Float32() - 1) }
	d := &Deck{ForceField: make([]Params, 32)}
	for i := range d.ForceField {
		d.ForceField[i] = Params{
			Bond:           []int32{0, bondAttracts, bondLongRange}[r.IntN(3)],
			Radius:         1.7 + within(0.3),
			Hydrophobicity: float32(r.IntN(5)-2) / 8,
			Charge:         within(0.5),
		}
	}
	molecule := func(n int) []Atom {
		atoms := make([]Atom, n)
		size := 1.5 * float32(math.Cbrt(float64(n))) // about as dense as a protein
		for i := range atoms {
			atoms[i] = Atom{within(size), within(size), within(size), r.Int32N(int32(len(d.ForceField)))}
		}
		return atoms
	}
	d.Protein, d.Ligand = molecule(protein), molecule(ligand)
	for axis := range 3 {
		for range poses {
			d.Angles[axis] = append(d.Angles[axis], within(math.Pi))
			d.Shifts[axis] = append(d.Shifts[axis], within(4))
		}
	}
	return d
}

// Tolerance is miniBUDE's pass mark for the relative error of an energy.
const Tolerance = 0.00025

// Check returns the largest relative error, or an error for the first pose that misses the pass mark.
func Check(got, want []float32) (worst float64, err error) {
	for i := range want {
		miss := math.Abs(float64(got[i]-want[i])) / max(1, math.Abs(float64(want[i])))
		if !(miss <= Tolerance) {
			return miss, fmt.Errorf("pose %d has energy %g, but should have %g", i, got[i], want[i])
		}
		worst = max(worst, miss)
	}
	return worst, nil
}
