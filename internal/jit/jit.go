// Package jit forwards to package variant.
package jit

import "github.com/sickle/sickle/internal/runtime/variant"

type (
	Cache       = variant.Cache
	Call        = variant.Call
	Explanation = variant.Explanation
	Field       = variant.Field
	Holdings    = variant.Holdings
	Launch      = variant.Launch
	Panic       = variant.Panic
	Patch       = variant.Patch
	Refusal     = variant.Refusal
	Region      = variant.Region
	Reporter    = variant.Reporter
	Span        = variant.Span
	Variant     = variant.Variant
)

const (
	ExplanationExt = variant.ExplanationExt
	OutputBytes    = variant.OutputBytes
	OutputHeader   = variant.OutputHeader
	RecordBytes    = variant.RecordBytes
)

var (
	Check          = variant.Check
	ErrNeedsLaunch = variant.ErrNeedsLaunch
	General        = variant.General
	NewCache       = variant.NewCache
)
