// Llm runs a Llama-shaped decoder that is written as plain loops, in model.go. It takes token numbers, and
// prints the most likely ones to follow. Given no checkpoint, it makes a model from a seed.
//
//	sickle run ./examples/llm -prompt 1,450,7483 -n 20 FOLDER   # with config.json and *.safetensors
//	sickle run ./examples/llm -shape 1.1B -time 512
package main

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/internal/demo"
)

const longest = 1 << 15 // of a prompt, and of what follows it

var (
	folder = demo.Operand("FOLDER")
	format = flag.String("weights", "bfloat16", "hold the weights as float32, bfloat16 or int8")
	shape  = flag.String("shape", "small", "the seeded model's shape: small, 100M or 1.1B")
	text   = flag.String("prompt", "1,2,3", "token `numbers`, with commas or spaces between")
	count  = demo.Int("n", 32, 1, longest, "how many tokens to generate")
	timed  = demo.Int("time", 0, 0, longest, "time a made-up prompt of this length, and the tokens after it")
)

func main() { demo.Main(run) }

func run(q *sickle.Queue) (err error) {
	c, from, err := open(*folder, *shape)
	if err != nil {
		return err
	}
	prompt, err := parsePrompt(*text, c.Tokens)
	if err != nil {
		return err
	} else if *timed > 0 {
		prompt = make([]int32, *timed)
	}
	m, err := newDecoder(q, *format, c, from, len(prompt), len(prompt)+*count+1)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, m.close()) }()
	if *timed > 0 {
		return measure(m, prompt, *count)
	}
	tokens, _, err := m.generate(prompt, *count)
	if err == nil {
		fmt.Println(strings.Trim(fmt.Sprint(tokens), "[]"))
	}
	return err
}

func open(folder, shape string) (config, source, error) {
	if c, ok := shapes[shape]; folder == "" && ok {
		return c, seeded, nil
	} else if folder == "" {
		return c, nil, fmt.Errorf("the shape cannot be %q: it is small, 100M or 1.1B", shape)
	}
	c, err := readConfig(filepath.Join(folder, "config.json"))
	if err != nil {
		return c, nil, err
	}
	files, err := openCheckpoint(folder)
	return c, files.tensor, err
}

func parsePrompt(text string, tokens int) (prompt []int32, err error) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		token, err := strconv.Atoi(word)
		if err != nil || token < 0 || token >= tokens {
			return nil, fmt.Errorf("the prompt holds %q, which is no number from 0 to %d", word, tokens-1)
		}
		prompt = append(prompt, int32(token))
	}
	if len(prompt) == 0 || len(prompt) > longest {
		return nil, fmt.Errorf("the prompt has %d tokens, and must have from 1 to %d", len(prompt), longest)
	}
	return prompt, nil
}

// measure takes the best of three runs, which leaves out compiling.
func measure(m decoder, prompt []int32, count int) error {
	times := [2]time.Duration{time.Hour, time.Hour}
	for range 3 {
		for i, count := range []int{1, 1 + count} {
			start := time.Now()
			if _, _, err := m.generate(prompt, count); err != nil {
				return err
			}
			times[i] = min(times[i], time.Since(start))
		}
	}
	each := (times[1] - times[0]) / time.Duration(count)
	fmt.Printf("prompt of %d: %v\neach of the next %d: %v\n", len(prompt), times[0].Round(time.Microsecond), count,
		each.Round(time.Microsecond))
	return nil
}
