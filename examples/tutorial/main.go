// Tutorial is the program of docs/tutorial.md: heat spreads through a plate.
package main

import (
	"fmt"
	"log"

	"github.com/sickle/sickle"
)

func main() {
	q, err := sickle.NewQueue()
	if err != nil {
		log.Fatal(err)
	}
	defer q.Close()

	p := newPlate(256)
	if err := p.run(q, 200); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.2f degrees\n", q.Device().ID(), p.now[10*p.n+p.n/2])
}
