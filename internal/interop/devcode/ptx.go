package devcode

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/sickle/sickle/internal/plugin"
)

type ptxPatterns struct{ ignored, start, target, entry, groupSize, element, dimension *regexp.Regexp }

var patterns = sync.OnceValue(func() ptxPatterns {
	return ptxPatterns{
		ignored: regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"[^"\n]*"`),
		start:   regexp.MustCompile(`^\s*\.version\s`),
		target:  regexp.MustCompile(`\.target\s[^.]*?\b(sm_\w+)`),
		// A name, parameters, directives, and a body or the end of a declaration.
		entry:     regexp.MustCompile(`\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?((?:\.pragma[^;]*;|[^{;])*)([{;])`),
		groupSize: regexp.MustCompile(`\.reqntid\s+(\w+)(?:\s*,\s*(\w+))?(?:\s*,\s*(\w+))?`),
		element:   regexp.MustCompile(`\.[bsuf](8|16|32|64|128)\b`),
		dimension: regexp.MustCompile(`\[\s*(\w+)\s*\]`),
	}
})

// readPTX reads the heads of the kernels, and leaves the rest to the driver.
func readPTX(text []byte) (m Image, isPTX bool, err error) {
	p := patterns()
	bare := p.ignored.ReplaceAll(text, []byte(" "))
	if !p.start.Match(bare) {
		return Image{}, false, nil
	}
	target := p.target.FindSubmatch(bare)
	if target == nil {
		return Image{}, true, errors.New("the PTX has no .target")
	}
	if bytes.Count(bare, []byte("{")) != bytes.Count(bare, []byte("}")) {
		return Image{}, true, fmt.Errorf("truncated or corrupt: the PTX ends inside braces, at offset %d", len(text))
	}
	m = Image{Format: plugin.PTX, Code: text, Arch: string(target[1]), Kernels: []plugin.KernelInfo{}}
	for _, entry := range p.entry.FindAllStringSubmatch(string(bare), -1) {
		if entry[4] == ";" {
			continue
		}
		k := plugin.KernelInfo{Name: entry[1], Params: []plugin.Param{}}
		for _, param := range strings.Split(entry[2], ".param")[1:] {
			k.Params = append(k.Params, plugin.Param{Bytes: p.paramBytes(param)})
		}
		if size := p.groupSize.FindStringSubmatch(entry[3]); size != nil {
			k.GroupSize = [3]int{number(size[1]), max(number(size[2]), 1), max(number(size[3]), 1)}
		}
		m.Kernels = append(m.Kernels, k)
	}
	return m, true, nil
}

// paramBytes is 0 for an opaque type, such as a texture.
func (p ptxPatterns) paramBytes(declaration string) int {
	element := p.element.FindStringSubmatch(declaration)
	if element == nil {
		return 0
	}
	size := number(element[1]) / 8
	for _, dimension := range p.dimension.FindAllStringSubmatch(declaration, -1) {
		size *= number(dimension[1])
	}
	return size
}

func number(literal string) int {
	n, _ := strconv.ParseUint(strings.TrimSuffix(literal, "U"), 0, 31)
	return int(n)
}
