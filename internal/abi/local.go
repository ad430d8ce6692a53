package abi

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// Two functions may each declare a type of one name and structure, and reflect
// shows nothing that the compiler could tell them apart by. So the command follows
// such a declaration with a call of Declare, which runs before any value of the type exists.

var (
	marksByType     sync.Map // reflect.Type -> string
	marksBySpelling sync.Map // by the type's name as a type argument, such as main.tag·2
)

// argument shows how gc spells T as a type argument.
type argument[T any] struct{}

// Declare gives T's type word, and those of the types made from it, the ID of its declaration.
func Declare[T any](id uint64) {
	t := reflect.TypeFor[T]()
	if _, known := marksByType.Load(t); known {
		return
	}
	name := reflect.TypeFor[argument[T]]().Name()
	marksBySpelling.Store(name[len("argument["):len(name)-len("]")], LocalMark(id))
	marksByType.Store(t, LocalMark(id))
}

// LocalMark is what follows the name of a type that was declared with that ID, which is 0 for none.
func LocalMark(id uint64) string {
	if id == 0 {
		return ""
	}
	return fmt.Sprintf("#%x", id)
}

// markLocalArguments replaces the serial numbers that gc gives local types in a name with their marks.
func markLocalArguments(name string) string {
	var marked strings.Builder
	for rest := name; ; {
		before, after, found := strings.Cut(rest, "·")
		marked.WriteString(before)
		if !found {
			return marked.String()
		}
		rest = strings.TrimLeft(after, "0123456789")
		marked.WriteString(markOfLast(name[:len(name)-len(rest)]))
	}
}

// markOfLast is the mark of the declared type that text ends in, if there is one.
func markOfLast(text string) string {
	for i := range len(text) {
		if strings.IndexByte("[]*,;( .", text[i]) < 0 || text[i] == '.' && !strings.HasSuffix(text[:i], "..") {
			continue // no type starts after it
		}
		if mark, ok := marksBySpelling.Load(text[i+1:]); ok {
			return mark.(string)
		}
	}
	return ""
}
