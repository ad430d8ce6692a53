package spirv

import (
	"reflect"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/plugintest"
	"github.com/sickle/sickle/internal/test/testenv"
)

func TestReadAssembled(t *testing.T) {
	cmd := testenv.Command(t, "spirv-as", "-o", "-", "-")
	cmd.Stdin = strings.NewReader(`
		OpCapability Addresses
		OpCapability Kernel
		OpMemoryModel Physical64 OpenCL
		OpEntryPoint Kernel %f "four"
		OpEntryPoint Kernel %g "none"
		OpExecutionMode %f LocalSize 8 4 1
		OpDecorate %base CPacked
		%void = OpTypeVoid
		%i8 = OpTypeInt 8 0
		%f32 = OpTypeFloat 32
		%v3 = OpTypeVector %f32 3
		%pair = OpTypeStruct %i8 %f32 %i8
		%base = OpTypeStruct %f32 %i8
		%derived = OpTypeStruct %base %i8 %f32
		%inherits = OpTypePointer Function %derived
		%ten = OpConstant %i8 10
		%array = OpTypeArray %f32 %ten
		%global = OpTypePointer CrossWorkgroup %f32
		%local = OpTypePointer Workgroup %array
		%byval = OpTypePointer Function %pair
		%tile = OpVariable %local Workgroup
		%ft = OpTypeFunction %void %global %local %v3 %byval %inherits
		%gt = OpTypeFunction %void
		%f = OpFunction %void None %ft
		%a = OpFunctionParameter %global
		%b = OpFunctionParameter %local
		%c = OpFunctionParameter %v3
		%d = OpFunctionParameter %byval
		%e = OpFunctionParameter %inherits
		OpFunctionEnd
		%g = OpFunction %void None %gt
		OpFunctionEnd`)
	module, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	got, err := Read(module)
	want := []EntryPoint{
		{Name: "four", Params: []Param{{GlobalPointer, 8}, {LocalPointer, 8}, {Value, 16}, {Value, 12}, {Value, 12}},
			GroupSize: [3]int{8, 4, 1}},
		{Name: "none"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and the error %v, want %+v", got, err, want)
	}
}

func smallModule(t testing.TB) []byte {
	target := New(Options{})
	kernels := plugintest.Kernels(target)
	module, err := target.Emit(kernels[len(kernels)-1])
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func TestReadTruncated(t *testing.T) {
	module := smallModule(t)
	for n := range module {
		if entries, err := Read(module[:n]); err == nil && len(entries) > 0 || err != nil && !strings.Contains(err.Error(), "offset") {
			t.Fatalf("the first %d of %d bytes gave %v, %v", n, len(module), entries, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(smallModule(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := Read(data)
		if err != nil && !strings.Contains(err.Error(), "offset") {
			t.Errorf("the error has no offset: %v", err)
		}
		for _, e := range entries {
			for _, p := range e.Params {
				if p.Bytes < 0 {
					t.Errorf("%s has a parameter of %d bytes", e.Name, p.Bytes)
				}
			}
		}
	})
}
