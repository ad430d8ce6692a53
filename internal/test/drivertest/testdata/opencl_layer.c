// An OpenCL layer that makes a capable device pose as a lesser one, and refuses
// the calls that such a device would. SICKLE_TEST_DRIVER says which.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch *real;
static cl_icd_dispatch layer;
static int minimal;

static cl_int answer(const void *value, size_t bytes, size_t room, void *out, size_t *size) {
	if (out && room < bytes) return CL_INVALID_VALUE;
	if (out) memcpy(out, value, bytes);
	if (size) *size = bytes;
	return CL_SUCCESS;
}

#define NUMBER(x) answer(&(cl_ulong){x}, sizeof(cl_ulong), room, out, size)
#define TEXT(s) answer(s, sizeof s, room, out, size)

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
	if (name == CL_DEVICE_IL_VERSION) return minimal ? CL_INVALID_VALUE : TEXT("");
	if (name == CL_DEVICE_SVM_CAPABILITIES) return minimal ? CL_INVALID_VALUE : NUMBER(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
	if (minimal && name == CL_DEVICE_VERSION) return TEXT("OpenCL 1.2 minimal");
	if (minimal && name == CL_DEVICE_EXTENSIONS) return TEXT("cl_khr_byte_addressable_store");
	if (minimal && name == CL_DEVICE_SINGLE_FP_CONFIG) return NUMBER(CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST);
	return real->clGetDeviceInfo(device, name, room, out, size);
}

static cl_program program_with_il(cl_context context, const void *il, size_t bytes, cl_int *status) {
	if (status) *status = CL_INVALID_OPERATION;
	return NULL;
}

static cl_program program_with_source(cl_context context, cl_uint count, const char **texts, const size_t *sizes, cl_int *status) {
	for (cl_uint i = 0; minimal && i < count; i++) {
		char *text = strndup(texts[i], sizes ? sizes[i] : (size_t)-1);
		int needs_extension = strstr(text, "OPENCL EXTENSION") != NULL;
		free(text);
		if (needs_extension) return program_with_il(context, NULL, 0, status);
	}
	return real->clCreateProgramWithSource(context, count, texts, sizes, status);
}

static void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t bytes, unsigned alignment) {
	return minimal || flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? NULL : real->clSVMAlloc(context, flags, bytes, alignment);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *out, size_t *size) {
	cl_layer_api_version version = CL_LAYER_API_VERSION_100;
	return name == CL_LAYER_API_VERSION ? answer(&version, sizeof version, room, out, size) : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *own_entries, const cl_icd_dispatch **own) {
	minimal = strcmp(getenv("SICKLE_TEST_DRIVER"), "pocl-minimal") == 0;
	real = target;
	layer.clGetDeviceInfo = device_info;
	layer.clCreateProgramWithIL = program_with_il;
	layer.clCreateProgramWithSource = program_with_source;
	layer.clSVMAlloc = svm_alloc;
	*own_entries = sizeof layer / sizeof(void *);
	*own = &layer;
	return CL_SUCCESS;
}
