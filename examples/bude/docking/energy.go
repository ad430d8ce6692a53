// Package docking scores the poses of a small molecule, the ligand, against a
// protein. The energy model and the file formats are those of miniBUDE, from
// the University of Bristol's HPC group.
package docking

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/math32"
)

// Atom is a position, and an index into the force field.
type Atom struct {
	X, Y, Z float32
	Type    int32
}

// Params describes one type of atom.
type Params struct {
	Bond           int32 // its kind of hydrogen bond
	Radius         float32
	Hydrophobicity float32
	Charge         float32
}

// Kinds of bond that change how charges act.
const (
	bondAttracts  = 69
	bondLongRange = 70
)

// Deck is a docking problem.
type Deck struct {
	Protein, Ligand []Atom
	ForceField      []Params
	// Pose i turns the ligand by Angles[axis][i], then moves it by Shifts[axis][i].
	Angles, Shifts [3][]float32
}

// Poses is the number of poses.
func (d *Deck) Poses() int { return len(d.Angles[0]) }

// Score sets energies[i] to the energy of pose i.
func (d *Deck) Score(q *sickle.Queue, energies []float32, opts ...sickle.LaunchOption) error {
	return q.For(d.Poses(), func(i int) { energies[i] = d.Energy(i) }, opts...)
}

// Energy is the energy of one pose. It runs on the host and in kernels alike.
func (d *Deck) Energy(pose int) float32 {
	sx, cx := math32.Sincos(d.Angles[0][pose])
	sy, cy := math32.Sincos(d.Angles[1][pose])
	sz, cz := math32.Sincos(d.Angles[2][pose])
	tx, ty, tz := d.Shifts[0][pose], d.Shifts[1][pose], d.Shifts[2][pose]

	var total float32
	for _, l := range d.Ligand {
		x := tx + l.X*(cy*cz) + l.Y*(sx*sy*cz-cx*sz) + l.Z*(cx*sy*cz+sx*sz)
		y := ty + l.X*(cy*sz) + l.Y*(sx*sy*sz+cx*cz) + l.Z*(cx*sy*sz-sx*cz)
		z := tz - l.X*sy + l.Y*(sx*cy) + l.Z*(cx*cy)
		params := d.ForceField[l.Type]
		for _, p := range d.Protein {
			dx, dy, dz := x-p.X, y-p.Y, z-p.Z
			total += pairEnergy(params, d.ForceField[p.Type], math32.Sqrt(dx*dx+dy*dy+dz*dz))
		}
	}
	return total / 2
}

// pairEnergy is the energy between an atom of the ligand and one of the protein.
func pairEnergy(l, p Params, distance float32) float32 {
	radius := l.Radius + p.Radius
	gap := distance - radius

	var energy float32
	if gap < 0 { // the atoms collide
		energy += 76 * (1 - distance/radius)
		gap = 0
	}

	reach := float32(2)
	if l.Bond == bondLongRange && p.Bond == bondLongRange {
		reach = 4
	}
	if gap < reach {
		charge := l.Charge * p.Charge * (1 - gap/reach)
		if l.Bond == bondAttracts || p.Bond == bondAttracts {
			charge = -math32.Abs(charge)
		}
		energy += 45 * charge
	}

	// The cost of driving out the water between them.
	hl, hp := l.Hydrophobicity, p.Hydrophobicity
	if hp != 0 && (hl < 0 || hp < 0) {
		reach = 1
		switch {
		case hl < 0 && hp < 0:
			reach = 5.5
		case hl > 0:
			hp = -hp
		case hp > 0:
			hl = -hl
		}
		if gap < reach {
			energy += (hp + hl) * (1 - gap/reach)
		}
	}
	return energy
}
