// An OpenCL layer that makes a capable device pose as another, and refuses
// the calls that such a device would. SICKLE_TEST_DRIVER says which.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch *real;
static cl_icd_dispatch layer;
static int minimal, m1, phone, arc, radeon, gtx;

static cl_int answer(const void *value, size_t bytes, size_t room, void *out, size_t *size) {
	if (out && room < bytes) return CL_INVALID_VALUE;
	if (out) memcpy(out, value, bytes);
	if (size) *size = bytes;
	return CL_SUCCESS;
}

#define NUMBER(x) answer(&(cl_ulong){x}, sizeof(cl_ulong), room, out, size)
#define TEXT(s) answer(s, sizeof s, room, out, size)
#define SIZES(...) answer((size_t[]){__VA_ARGS__}, 3 * sizeof(size_t), room, out, size)

#define ATOMIC64 "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics"
#define ARC_LARGEST (64 << 20) // in place of 4 GiB
#define UNRESTRICTED_SIZE_INTEL (1 << 23)
#define PHONE_GROUP 64 // every kernel's own limit

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
	if (m1) switch (name) { // as clinfo shows them under macOS 13
	case CL_DEVICE_NAME: return TEXT("Apple M1");
	case CL_DEVICE_VENDOR_ID: return NUMBER(0x1027f00);
	case CL_DEVICE_VERSION: return TEXT("OpenCL 1.2 ");
	case CL_DRIVER_VERSION: return TEXT("1.2 1.0");
	case CL_DEVICE_OPENCL_C_VERSION: return TEXT("OpenCL C 1.2 ");
	case CL_DEVICE_MAX_COMPUTE_UNITS: return NUMBER(8);
	case CL_DEVICE_MAX_WORK_ITEM_SIZES: return SIZES(256, 256, 256);
	case CL_DEVICE_MAX_WORK_GROUP_SIZE: return NUMBER(256);
	case CL_DEVICE_GLOBAL_MEM_SIZE: return NUMBER(11453251584);
	case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return NUMBER(2147483648);
	case CL_DEVICE_LOCAL_MEM_SIZE: return NUMBER(32768);
	case CL_DEVICE_SINGLE_FP_CONFIG:
		return NUMBER(CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA |
			CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
	case CL_DEVICE_EXTENSIONS:
		return TEXT("cl_APPLE_SetMemObjectDestructor cl_APPLE_ContextLoggingFunctions cl_APPLE_clut "
			"cl_APPLE_query_kernel_names cl_APPLE_gl_sharing cl_khr_gl_event cl_khr_byte_addressable_store "
			"cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
			"cl_khr_local_int32_extended_atomics cl_khr_3d_image_writes cl_khr_image2d_from_buffer cl_khr_depth_images ");
	}
	if (arc) switch (name) {
	case CL_DEVICE_VENDOR_ID: return NUMBER(0x8086);
	case CL_DEVICE_EXTENSIONS: return TEXT("cl_intel_required_subgroup_size " ATOMIC64);
	case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return NUMBER(ARC_LARGEST);
	}
	if (radeon) switch (name) {
	case CL_DEVICE_EXTENSIONS: return TEXT("cl_amd_device_attribute_query cl_khr_fp64 " ATOMIC64);
	case CL_DEVICE_MAX_WORK_GROUP_SIZE: return NUMBER(256);
	case CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD: return NUMBER(1024);
	}
	if (gtx) switch (name) {
	case CL_DEVICE_EXTENSIONS: return TEXT("cl_nv_device_attribute_query cl_nv_compiler_options cl_khr_fp64 " ATOMIC64);
	case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: return NUMBER(6);
	case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
	case CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV: return NUMBER(1);
	}
	if (m1 || phone || arc || radeon || gtx) switch (name) {
	case CL_DEVICE_TYPE: return NUMBER(CL_DEVICE_TYPE_GPU);
	case CL_DEVICE_HOST_UNIFIED_MEMORY: return NUMBER(m1 || phone);
	case CL_DEVICE_MAX_COMPUTE_UNITS: return NUMBER(10);
	}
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
	if (arc && bytes > ARC_LARGEST && !(flags & UNRESTRICTED_SIZE_INTEL)) return NULL;
	if (arc) flags &= ~UNRESTRICTED_SIZE_INTEL;
	return minimal || flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? NULL : real->clSVMAlloc(context, flags, bytes, alignment);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
	void(CL_CALLBACK *notify)(cl_program, void *), void *data) {
	char own[1024];
	snprintf(own, sizeof own, "%s%s", options ? options : "", m1 ? " -cl-std=CL1.2 -cl-denorms-are-zero" : "");
	const char large[] = "-cl-intel-greater-than-4GB-buffer-required";
	if (arc && !strstr(own, large)) return CL_BUILD_PROGRAM_FAILURE;
	if (arc) memset(strstr(own, large), ' ', strlen(large));
	return real->clBuildProgram(program, count, devices, own, notify, data);
}

static cl_int group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t room, void *out,
	size_t *size) {
	if (phone && name == CL_KERNEL_WORK_GROUP_SIZE) return NUMBER(PHONE_GROUP);
	return real->clGetKernelWorkGroupInfo(kernel, device, name, room, out, size);
}

static int is(const char *driver) { return strcmp(getenv("SICKLE_TEST_DRIVER"), driver) == 0; }

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *out, size_t *size) {
	cl_layer_api_version version = CL_LAYER_API_VERSION_100;
	return name == CL_LAYER_API_VERSION ? answer(&version, sizeof version, room, out, size) : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *own_entries, const cl_icd_dispatch **own) {
	m1 = is("pocl-m1"), phone = is("pocl-phone"), arc = is("pocl-arc"), radeon = is("pocl-radeon"), gtx = is("pocl-gtx");
	minimal = m1 || is("pocl-minimal");
	real = target;
	layer.clGetDeviceInfo = device_info;
	layer.clCreateProgramWithIL = program_with_il;
	layer.clCreateProgramWithSource = program_with_source;
	layer.clBuildProgram = build_program;
	layer.clGetKernelWorkGroupInfo = group_info;
	layer.clSVMAlloc = svm_alloc;
	*own_entries = sizeof layer / sizeof(void *);
	*own = &layer;
	return CL_SUCCESS;
}
