package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
)

// config is a model's shape, as config.json has it.
type config struct {
	Tokens     int     `json:"vocab_size"`
	Width      int     `json:"hidden_size"`
	InnerWidth int     `json:"intermediate_size"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	KeyHeads   int     `json:"num_key_value_heads"`
	HeadWidth  int     `json:"head_dim"`
	Epsilon    float32 `json:"rms_norm_eps"`
	Tied       bool    `json:"tie_word_embeddings"`
	Rotary     rotary  `json:"rope_parameters"`
}

// rotary says how fast each pair of a head's elements turns with the position.
type rotary struct {
	Kind string  `json:"rope_type"`
	Base float64 `json:"rope_theta"`
	// Llama 3 slows the pairs that turn less than High times in its first context, and fully those under Low.
	Factor  float64 `json:"factor"`
	Low     float64 `json:"low_freq_factor"`
	High    float64 `json:"high_freq_factor"`
	Context float64 `json:"original_max_position_embeddings"`
}

var shapes = map[string]config{
	"small": {512, 128, 352, 2, 4, 2, 32, 1e-5, false, rotary{Base: 1e4}},
	"100M":  {32000, 768, 2048, 8, 12, 4, 64, 1e-5, false, rotary{Base: 1e4}},
	"1.1B":  {32000, 2048, 5632, 22, 32, 4, 64, 1e-5, false, rotary{Base: 1e4}},
}

func readConfig(path string) (config, error) {
	file := struct {
		config
		Model         string  `json:"model_type"`
		Activation    string  `json:"hidden_act"`
		AttentionBias bool    `json:"attention_bias"`
		FeedBias      bool    `json:"mlp_bias"`
		Base          float64 `json:"rope_theta"` // these two came before rope_parameters
		Scaling       *struct {
			rotary
			Kind string `json:"type"`
		} `json:"rope_scaling"`
	}{config: config{Epsilon: 1e-6}, Model: "llama", Activation: "silu", Base: 1e4}
	text, err := os.ReadFile(path)
	if err != nil {
		return config{}, err
	} else if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &file); err != nil {
		return config{}, fmt.Errorf("%s is not JSON in UTF-8: %w", path, err)
	}
	c := file.config
	if file.Scaling != nil {
		c.Rotary = file.Scaling.rotary
		c.Rotary.Kind = cmp.Or(c.Rotary.Kind, file.Scaling.Kind)
	}
	c.Rotary.Base, c.KeyHeads = cmp.Or(c.Rotary.Base, file.Base), cmp.Or(c.KeyHeads, c.Heads)
	c.HeadWidth = cmp.Or(c.HeadWidth, c.Width/max(c.Heads, 1))

	const largest = 1 << 24
	names := []string{"vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads",
		"num_key_value_heads", "head_dim"}
	for i, n := range []int{c.Tokens, c.Width, c.InnerWidth, c.Layers, c.Heads, c.KeyHeads, c.HeadWidth} {
		if n < 1 || n > largest {
			return c, fmt.Errorf("%s: %s is missing, or is not from 1 to %d", path, names[i], largest)
		}
	}
	switch kind := c.Rotary.Kind; {
	case file.Model != "llama" || file.Activation != "silu" || file.AttentionBias || file.FeedBias:
		return c, fmt.Errorf("%s: only a model_type of llama is read, with silu for hidden_act and no bias", path)
	case kind != "" && kind != "default" && kind != "llama3":
		return c, fmt.Errorf("%s: rope_type is %q, and only default and llama3 are read", path, kind)
	case c.Heads%c.KeyHeads != 0 || c.HeadWidth%2 != 0:
		return c, fmt.Errorf("%s: num_key_value_heads must divide num_attention_heads, and head_dim be even", path)
	}
	return c, nil
}

// turns lists the cosine and sine of each pair's angle, at each position.
func (c config) turns(positions int) (turns [][2]float32) {
	for position := range positions {
		for pair := range c.HeadWidth / 2 {
			speed := math.Pow(c.Rotary.Base, -2*float64(pair)/float64(c.HeadWidth))
			if r := c.Rotary; r.Kind == "llama3" {
				kept := min(max((r.Context*speed/(2*math.Pi)-r.Low)/(r.High-r.Low), 0), 1)
				speed *= kept + (1-kept)/r.Factor
			}
			sin, cos := math.Sincos(float64(position) * speed)
			turns = append(turns, [2]float32{float32(cos), float32(sin)})
		}
	}
	return turns
}
