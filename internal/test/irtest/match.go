package irtest

import (
	"maps"
	"slices"
	"strings"
)

// bindings give each $name of a case its word.
type bindings map[string]string

// words splits a line. A result's type becomes a word of its own after the "=", which patterns may leave out.
func words(line string) []string {
	w := strings.Fields(line)
	if len(w) > 1 && w[1] == "=" {
		name, t, typed := strings.Cut(w[0], ":")
		if w[0] = name; !typed {
			t = "_"
		}
		return slices.Insert(w, 2, t)
	} else if len(w) > 0 && strings.HasSuffix(w[0], ":") {
		return slices.Concat([]string{"label", strings.TrimSuffix(w[0], ":")}, w[1:])
	}
	return w
}

// matchLine returns the bindings with which a pattern matches a line, or nil.
func (b bindings) matchLine(pattern, line string) bindings {
	p, l := words(pattern), words(line)
	if hasResult := func(w []string) bool { return len(w) > 1 && w[1] == "=" }; hasResult(l) && !hasResult(p) {
		l = l[3:]
	}
	return b.matchWords(p, l)
}

func (b bindings) matchWords(pattern, line []string) bindings {
	if len(pattern) == 0 {
		return b
	} else if pattern[0] == "..." {
		for skipped := range len(line) + 1 {
			if found := b.matchWords(pattern[1:], line[skipped:]); found != nil {
				return found
			}
		}
		return nil
	} else if len(line) == 0 {
		return nil
	}
	switch word := pattern[0]; {
	case word == "_", word == line[0], b[word] == line[0]:
	case word[0] == '$' && b[word] == "":
		b = maps.Clone(b)
		b[word] = line[0]
	default:
		return nil
	}
	return b.matchWords(pattern[1:], line[1:])
}

// matchInOrder returns how many of the patterns can match lines in order.
func (b bindings) matchInOrder(patterns, lines []string) (most int) {
	for i := 0; i < len(lines) && most < len(patterns); i++ {
		if found := b.matchLine(patterns[0], lines[i]); found != nil {
			most = max(most, 1+found.matchInOrder(patterns[1:], lines[i+1:]))
		}
	}
	return most
}

func (c *Case) check() {
	wants := c.directives["want"]
	if wants == nil && !c.Has("count") {
		c.Error("the case wants nothing")
	} else if n := (bindings{}).matchInOrder(wants, c.result); n < len(wants) {
		c.Errorf("no line in its place matches %q", wants[n])
	}
	for _, pattern := range c.directives["none"] {
		c.checkCount(pattern, 0)
	}
	for _, text := range c.directives["count"] {
		number, pattern, _ := strings.Cut(text, " ")
		c.checkCount(pattern, c.Int(number))
	}
	if c.Failed() {
		c.Logf("the result:\n%s", strings.Join(c.result, "\n"))
	}
}

func (c *Case) checkCount(pattern string, want int64) {
	var n int64
	for _, line := range c.result {
		if (bindings{}).matchLine(pattern, line) != nil {
			n++
		}
	}
	if n != want {
		c.Errorf("%d lines match %q, want %d", n, pattern, want)
	}
}
