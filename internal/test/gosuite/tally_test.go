package gosuite

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// verdict is what became of a program.
type verdict string

const (
	agreed      verdict = "run as on host"
	agreedOnCPU verdict = "run as on host on cpu, and are too long for emu"
	wrong       verdict = "differ from host"
	unsupported verdict = "are refused, though they could be kernels"
)

// forbidden lists what no kernel may do, with the words of its diagnostics.
var forbidden = []struct {
	verdict verdict
	words   *regexp.Regexp
}{
	{"use channels, goroutines or locks", regexp.MustCompile(`a channel cannot|goroutine`)},
	{"use reflection", regexp.MustCompile(`(reflect|json)\.\S+ needs the Go run time|needs reflection`)},
	{"ask the run time, the clock or the global generator", regexp.MustCompile(`Go run time|host's (clock|generator)`)},
	{"do I/O other than printing", regexp.MustCompile(`does I/O|cannot end the program`)},
	{"store pointers in package variables, or change their maps", regexp.MustCompile(`can store pointers|a captured map`)},
}

// causeOf goes by the first thing that a program was refused for.
func causeOf(refusal string) verdict {
	for _, cause := range forbidden {
		if cause.words.MatchString(refusal) {
			return cause.verdict
		}
	}
	return unsupported
}

type tally struct {
	mu        sync.Mutex
	byVerdict map[verdict]int
	all       int
}

func (t *tally) add(v verdict) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byVerdict == nil {
		t.byVerdict = map[verdict]int{}
	}
	t.byVerdict[v]++
	t.all++
}

func (t *tally) ran() int { return t.byVerdict[agreed] + t.byVerdict[agreedOnCPU] }

func (t *tally) possible() int { return t.ran() + t.byVerdict[wrong] + t.byVerdict[unsupported] }

// share is the percentage that run, of the programs that could be kernels.
func (t *tally) share() int { return 100 * t.ran() / max(1, t.possible()) }

func (t *tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d of %d programs run, which is %d%% of the %d that could be kernels",
		t.ran(), t.all, t.share(), t.possible())
	verdicts := []verdict{agreed, agreedOnCPU, wrong, unsupported}
	for _, cause := range forbidden {
		verdicts = append(verdicts, cause.verdict)
	}
	for _, v := range verdicts {
		fmt.Fprintf(&text, "\n%4d %s", t.byVerdict[v], v)
	}
	return text.String()
}
