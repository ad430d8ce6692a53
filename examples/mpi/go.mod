module github.com/sickle/sickle/examples/mpi

go 1.26.0

require (
	github.com/ebitengine/purego v0.11.3
	github.com/sickle/sickle v0.0.0
)

require golang.org/x/sys v0.51.0 // indirect

replace github.com/sickle/sickle => ../..
