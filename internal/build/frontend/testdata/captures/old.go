//go:build go1.21

package captures

func sharedLoopVariables(s []int) {
	for i, v := range s {
		use(func() { use(i, v) }) // want &i &v
	}
	for i := 0; i < 3; i++ {
		use(func() { use(i) }) // want &i
	}
}
