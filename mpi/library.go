package mpi

import (
	"fmt"
	"os"
	goruntime "runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// MPI fixes its functions, but not its constants. Open MPI's handles are the addresses of
// its variables. MPICH's are numbers, which Intel's, Cray's and MVAPICH share.

// A constant is a name in mpi.h whose value depends on the library.
type constant int

const (
	commWorld constant = iota
	commTypeShared
	errorsReturn
	infoNull
	typeByte
	typeInt32
	typeInt64
	typeFloat32
	typeFloat64
	opSum
	opMin
	opMax
	numConstants
)

var constants = [numConstants]struct {
	name    string
	openMPI string // the variable, or empty for 0
	mpich   uintptr
}{
	commWorld:      {"MPI_COMM_WORLD", "ompi_mpi_comm_world", 0x44000000},
	commTypeShared: {"MPI_COMM_TYPE_SHARED", "", 1},
	errorsReturn:   {"MPI_ERRORS_RETURN", "ompi_mpi_errors_return", 0x54000001},
	infoNull:       {"MPI_INFO_NULL", "ompi_mpi_info_null", 0x1c000000},
	typeByte:       {"MPI_BYTE", "ompi_mpi_byte", 0x4c00010d},
	typeInt32:      {"MPI_INT32_T", "ompi_mpi_int32_t", 0x4c000439},
	typeInt64:      {"MPI_INT64_T", "ompi_mpi_int64_t", 0x4c00083a},
	typeFloat32:    {"MPI_FLOAT", "ompi_mpi_float", 0x4c00040a},
	typeFloat64:    {"MPI_DOUBLE", "ompi_mpi_double", 0x4c00080b},
	opSum:          {"MPI_SUM", "ompi_mpi_op_sum", 0x58000003},
	opMin:          {"MPI_MIN", "ompi_mpi_op_min", 0x58000002},
	opMax:          {"MPI_MAX", "ompi_mpi_op_max", 0x58000001},
}

// These hold for both libraries.
const (
	threadSerialized = 2
	longestError     = 512
	statusBytes      = 24 // or fewer
)

var (
	openMPIFiles = []string{"libmpi.so.40", "libmpi.40.dylib"}
	mpichFiles   = []string{"libmpich.so.12", "libmpi.so.12", "libmpi.12.dylib"}
)

// A launcher is what started the job.
type launcher struct {
	needs        string
	files        []string
	sizeVariable string
}

func launcherOf(getenv func(string) string) launcher {
	for _, l := range []launcher{
		{"Open MPI 3 or later, whose mpirun started this program", openMPIFiles, "OMPI_COMM_WORLD_SIZE"},
		{"MPICH, whose kind of launcher started this program", mpichFiles, "PMI_SIZE"},
	} {
		if getenv(l.sizeVariable) != "" {
			return l
		}
	}
	return launcher{"Open MPI or MPICH", slices.Concat(openMPIFiles, mpichFiles), "SLURM_STEP_NUM_TASKS"}
}

// A library gets one call at a time, which all builds of MPI allow. So that a goroutine which waits
// for another rank does not hold up the rest, it polls.
type library struct {
	calling sync.Mutex
	name    string
	loaded  *dynlib.Library
	handles [numConstants]uintptr
	procs   struct {
		initThread, finalize, errorString, setErrhandler dynlib.Proc
		commDup, commRank, commSize, commSplitType       dynlib.Proc
		isend, irecv, test, bcast, iallgather, allreduce dynlib.Proc
	}
}

func load(l launcher) (*library, error) {
	if file := os.Getenv("SICKLE_MPI"); file != "" {
		l.needs, l.files = "the library that SICKLE_MPI names", []string{file}
	}
	loaded, err := dynlib.Open(l.files...)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", l.needs, err)
	}
	lib := &library{name: "MPICH", loaded: loaded}
	_, isOpenMPI := loaded.Optional(constants[commWorld].openMPI)
	if isOpenMPI {
		lib.name = "Open MPI"
	}
	for i, c := range constants {
		if !isOpenMPI {
			lib.handles[i] = c.mpich
		} else if c.openMPI != "" {
			lib.handles[i] = loaded.Proc(c.openMPI).Addr
		}
	}
	p := &lib.procs
	err = loaded.Bind(map[string]*dynlib.Proc{
		"MPI_Init_thread":         &p.initThread,
		"MPI_Finalize":            &p.finalize,
		"MPI_Error_string":        &p.errorString,
		"MPI_Comm_set_errhandler": &p.setErrhandler,
		"MPI_Comm_dup":            &p.commDup,
		"MPI_Comm_rank":           &p.commRank,
		"MPI_Comm_size":           &p.commSize,
		"MPI_Comm_split_type":     &p.commSplitType,
		"MPI_Isend":               &p.isend,
		"MPI_Irecv":               &p.irecv,
		"MPI_Test":                &p.test,
		"MPI_Bcast":               &p.bcast,
		"MPI_Iallgather":          &p.iallgather,
		"MPI_Allreduce":           &p.allreduce,
	})
	if err != nil {
		return nil, err
	}
	return lib, nil
}

// awareOf lists the back ends whose device pointers the library takes.
func (l *library) awareOf() map[string]bool {
	backends := map[string]bool{}
	for query, backend := range map[string]string{"cuda": "cuda", "hip": "hip", "rocm": "hip"} {
		p, ok := l.loaded.Optional("MPIX_Query_" + query + "_support")
		if ok && int32(p.Call()) == 1 && os.Getenv("SICKLE_MPI_DIRECT") != "off" {
			backends[backend] = true
		}
	}
	return backends
}

// call turns a function's code into an error.
//
//go:uintptrescapes
func (l *library) call(p dynlib.Proc, args ...uintptr) error {
	l.calling.Lock()
	defer l.calling.Unlock()
	code := int32(p.Call(args...))
	if code == 0 {
		return nil
	}
	var text [longestError + 1]byte
	var length int32
	l.procs.errorString.Call(uintptr(code), uintptr(unsafe.Pointer(&text)), uintptr(unsafe.Pointer(&length)))
	return fmt.Errorf("%s failed with code %d: %s", p.Name, code, dynlib.GoString(&text[0]))
}

// await returns when a request is done. The caller keeps its memory alive until then.
func (l *library) await(request *uintptr) error {
	var done int32
	var status [statusBytes / 8]uint64
	for {
		err := l.call(l.procs.test, uintptr(unsafe.Pointer(request)), uintptr(unsafe.Pointer(&done)),
			uintptr(unsafe.Pointer(&status)))
		if err != nil || done != 0 {
			return err
		}
		goruntime.Gosched()
	}
}
