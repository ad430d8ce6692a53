module github.com/sickle/sickle/internal/test/modules

go 1.26.0

require (
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/google/go-cmp v0.7.0 // indirect
	github.com/rogpeppe/go-internal v1.16.0 // indirect
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/tools v0.54.0 // indirect
)

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/cespare/xxhash/v2 v2.3.0
	github.com/dchest/siphash v1.2.3
	github.com/go-gl/mathgl v1.2.0
	github.com/golang/geo v0.0.0-20261029132150-f51d36688936
	github.com/google/uuid v1.6.0
	github.com/holiman/uint256 v1.3.2
	github.com/lucasb-eyer/go-colorful v1.5.0
	github.com/oklog/ulid/v2 v2.1.2
	github.com/sickle/sickle v0.0.0
	github.com/shopspring/decimal v1.6.0
	github.com/spaolacci/murmur3 v1.1.0
	github.com/zeebo/xxh3 v1.2.1
	golang.org/x/crypto v0.62.0
	gonum.org/v1/gonum v0.18.0
)

replace github.com/sickle/sickle => ../../..

tool github.com/sickle/sickle/cmd/sickle
