package math32_test

import (
	"fmt"
	"log"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/math32"
)

func Example() {
	q, err := sickle.NewQueue()
	if err != nil {
		log.Fatal(err)
	}
	defer q.Close()

	x := []float32{-1, 0, 1}
	if err := q.For(len(x), func(i int) { x[i] = 1 / (1 + math32.Exp(-x[i])) }); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", x)
	// Output: [0.269 0.500 0.731]
}

func ExampleAbs() {
	fmt.Printf("%.4g\n", math32.Abs(-2))
	// Output: 2
}

func ExampleAcos() {
	fmt.Printf("%.4g\n", math32.Acos(0.5))
	// Output: 1.047
}

func ExampleAsin() {
	fmt.Printf("%.4g\n", math32.Asin(0.5))
	// Output: 0.5236
}

func ExampleAtan() {
	fmt.Printf("%.4g\n", math32.Atan(1))
	// Output: 0.7854
}

func ExampleAtan2() {
	fmt.Printf("%.4g\n", math32.Atan2(1, -1))
	// Output: 2.356
}

func ExampleCbrt() {
	fmt.Printf("%.4g\n", math32.Cbrt(-27))
	// Output: -3
}

func ExampleCeil() {
	fmt.Printf("%.4g\n", math32.Ceil(1.2))
	// Output: 2
}

func ExampleCopysign() {
	fmt.Printf("%.4g\n", math32.Copysign(3, -1))
	// Output: -3
}

func ExampleCos() {
	fmt.Printf("%.4g\n", math32.Cos(1))
	// Output: 0.5403
}

func ExampleCosh() {
	fmt.Printf("%.4g\n", math32.Cosh(1))
	// Output: 1.543
}

func ExampleErf() {
	fmt.Printf("%.4g\n", math32.Erf(0.5))
	// Output: 0.5205
}

func ExampleErfc() {
	fmt.Printf("%.4g\n", math32.Erfc(0.5))
	// Output: 0.4795
}

func ExampleExp() {
	fmt.Printf("%.4g\n", math32.Exp(1))
	// Output: 2.718
}

func ExampleExp2() {
	fmt.Printf("%.4g\n", math32.Exp2(0.5))
	// Output: 1.414
}

func ExampleExpm1() {
	fmt.Printf("%.4g\n", math32.Expm1(1e-10))
	// Output: 1e-10
}

func ExampleFMA() {
	fmt.Printf("%.4g\n", math32.FMA(2, 3, 4))
	// Output: 10
}

func ExampleFloor() {
	fmt.Printf("%.4g\n", math32.Floor(-1.2))
	// Output: -2
}

func ExampleHypot() {
	fmt.Printf("%.4g\n", math32.Hypot(3, 4))
	// Output: 5
}

func ExampleInf() {
	fmt.Println(math32.Inf(1), math32.Inf(-1))
	// Output: +Inf -Inf
}

func ExampleIsInf() {
	fmt.Println(math32.IsInf(math32.Exp(100), 1)) // too large for a float32
	// Output: true
}

func ExampleIsNaN() {
	fmt.Println(math32.IsNaN(math32.Sqrt(-1)))
	// Output: true
}

func ExampleLog() {
	fmt.Printf("%.4g\n", math32.Log(10))
	// Output: 2.303
}

func ExampleLog10() {
	fmt.Printf("%.4g\n", math32.Log10(1000))
	// Output: 3
}

func ExampleLog1p() {
	fmt.Printf("%.4g\n", math32.Log1p(1e-10))
	// Output: 1e-10
}

func ExampleLog2() {
	fmt.Printf("%.4g\n", math32.Log2(256))
	// Output: 8
}

func ExampleMod() {
	fmt.Printf("%.4g\n", math32.Mod(-7, 4))
	// Output: -3
}

func ExampleNaN() {
	fmt.Println(min(1, math32.NaN()))
	// Output: NaN
}

func ExamplePow() {
	fmt.Printf("%.4g\n", math32.Pow(2, 10))
	// Output: 1024
}

func ExampleRound() {
	fmt.Printf("%.4g\n", math32.Round(-2.5))
	// Output: -3
}

func ExampleRsqrt() {
	fmt.Printf("%.4g\n", math32.Rsqrt(4))
	// Output: 0.5
}

func ExampleSin() {
	fmt.Printf("%.4g\n", math32.Sin(1))
	// Output: 0.8415
}

func ExampleSincos() {
	sin, cos := math32.Sincos(1)
	fmt.Printf("%.4g %.4g\n", sin, cos)
	// Output: 0.8415 0.5403
}

func ExampleSinh() {
	fmt.Printf("%.4g\n", math32.Sinh(1))
	// Output: 1.175
}

func ExampleSqrt() {
	fmt.Printf("%.4g\n", math32.Sqrt(2))
	// Output: 1.414
}

func ExampleTan() {
	fmt.Printf("%.4g\n", math32.Tan(1))
	// Output: 1.557
}

func ExampleTanh() {
	fmt.Printf("%.4g\n", math32.Tanh(1))
	// Output: 0.7616
}

func ExampleTrunc() {
	fmt.Printf("%.4g\n", math32.Trunc(-1.7))
	// Output: -1
}
