package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

// testdata/peer.py saved this model, and what the transformers library computes from it.
const saved = "testdata/llama"

func TestAgreesWithTransformers(t *testing.T) {
	var want struct {
		Prompt, Next []int32
		First, Last  []float32
	}
	text, err := os.ReadFile(filepath.Join(saved, "expected.json"))
	conformance.Must(t, err)
	conformance.Must(t, json.Unmarshal(text, &want))
	c, from, err := open(saved, "")
	conformance.Must(t, err)
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		// The library computed in float32, so the narrow formats differ by their rounding.
		for format, tolerance := range map[string]float64{"float32": 1e-4, "bfloat16": 0.05, "int8": 0.2} {
			m, err := newDecoder(q, format, c, from, len(want.Prompt), len(want.Prompt)+len(want.Next))
			conformance.Launched(t, q, err)
			for count, logits := range map[int][]float32{1: want.First, len(want.Next): want.Last} {
				tokens, got, err := m.generate(want.Prompt, count)
				conformance.Must(t, err)
				conformance.Equal(t, tokens, want.Next[:count])
				for i := range logits {
					if !(math.Abs(float64(got[i]-logits[i])) < tolerance) {
						t.Fatalf("%s, token %d: logit %d is %g, not %g", format, count, i, got[i], logits[i])
					}
				}
			}
			conformance.Must(t, m.close())
		}
	})
}

func TestDamagedCheckpoints(t *testing.T) {
	replace := func(old, new string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(new)) }
	}
	const weights = "model.safetensors"
	q := conformance.Open(t, "host")
	for _, c := range []struct {
		file   string
		change func([]byte) []byte
		want   string
	}{
		{weights, func(b []byte) []byte { return b[:len(b)-1] }, "model.safetensors is truncated before the end of model.norm"},
		{weights, func(b []byte) []byte { return b[:100] }, "model.safetensors is truncated within its header"},
		{weights, replace("1.mlp.up_proj", "1.mlp.xx_proj"), "lacks the tensor model.layers.1.mlp.up_proj.weight"},
		{weights, replace(`"BF16"`, `"BOOL"`), `model.norm.weight is of "BOOL"`},
		{"config.json", replace(": 96", ": 128"), "gate_proj.weight has the shape [96 64], and config.json asks for [128 64]"},
		{"config.json", replace("hidden_size", "size"), "hidden_size is missing"},
		{"config.json", replace("llama3", "yarn"), `rope_type is "yarn"`},
		{"config.json", func(b []byte) []byte { return slices.Concat([]byte("\ufeff"), replace("\n", "\r\n")(b)) }, ""},
	} {
		folder := t.TempDir()
		conformance.Must(t, os.CopyFS(folder, os.DirFS(saved)))
		data, err := os.ReadFile(filepath.Join(folder, c.file))
		conformance.Must(t, err)
		conformance.Must(t, os.WriteFile(filepath.Join(folder, c.file), c.change(data), 0o666))
		shape, from, err := open(folder, "")
		if err == nil {
			var m decoder
			if m, err = newDecoder(q, "float32", shape, from, 1, 2); err == nil {
				conformance.Must(t, m.close())
			}
		}
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
