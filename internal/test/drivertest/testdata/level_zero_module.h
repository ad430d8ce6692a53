// Modules and kernels of the Level Zero test driver, which OpenCL builds and runs.
#define MOST_ARGS 512

struct module {
	enum kind kind;
	cl_program program;
	int kernels;
};

struct kernel {
	enum kind kind;
	struct module *module;
	cl_kernel cl;
	cl_uint params;
	cl_ulong local_bytes;
	bool set[MOST_ARGS], is_pointer[MOST_ARGS];
	size_t size[3], offset[3], required[3];
	ze_kernel_indirect_access_flags_t indirect;
	int users;
};

struct launch {
	cl_kernel cl; // a copy, with the arguments as they were
	size_t offset[3], items[3], size[3];
};

static ze_result_t module_create(ze_context_handle_t context, ze_device_handle_t device, const ze_module_desc_t *desc,
	ze_module_handle_t *out, ze_module_build_log_handle_t *log) {
	CHECK(IS(context, CONTEXT) && device == DEVICE && desc->stype == ZE_STRUCTURE_TYPE_MODULE_DESC);
	cl_int status;
	const uint8_t *code = desc->pInputModule;
	cl_program program = desc->format == ZE_MODULE_FORMAT_NATIVE
		? clCreateProgramWithBinary(cl_ctx, 1, &cl_device, &desc->inputSize, &code, NULL, &status)
		: clCreateProgramWithIL(cl_ctx, code, desc->inputSize, &status);
	if (program) status = clBuildProgram(program, 1, &cl_device, "", NULL, NULL);
	if (log) {
		char *text = strcpy(calloc(1, 1 << 16), "OpenCL refused the module");
		if (program) clGetProgramBuildInfo(program, cl_device, CL_PROGRAM_BUILD_LOG, 1 << 16, text, NULL);
		*log = (ze_module_build_log_handle_t)text;
	}
	if (status != CL_SUCCESS) return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
	struct module *m = NEW(module, MODULE);
	m->program = program;
	*out = (ze_module_handle_t)m;
	return OK;
}

static ze_result_t module_destroy(ze_module_handle_t module) {
	LOCKED;
	OBJECT(module, m, MODULE, module);
	REQUIRE(m->kernels == 0, IN_USE);
	m->kind = DEAD;
	clReleaseProgram(m->program);
	return OK;
}

static ze_result_t module_binary(ze_module_handle_t module, size_t *bytes, uint8_t *binary) {
	OBJECT(module, m, MODULE, module);
	CHECK(!clGetProgramInfo(m->program, CL_PROGRAM_BINARY_SIZES, sizeof *bytes, bytes, NULL));
	CHECK(!binary || !clGetProgramInfo(m->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
	return OK;
}

static ze_result_t module_names(ze_module_handle_t module, uint32_t *count, const char **names) {
	OBJECT(module, m, MODULE, module);
	char *all = calloc(1, 1 << 16), *rest;
	CHECK(!clGetProgramInfo(m->program, CL_PROGRAM_KERNEL_NAMES, 1 << 16, all, NULL));
	uint32_t n = 0;
	for (char *name = strtok_r(all, ";", &rest); name; name = strtok_r(NULL, ";", &rest), n++)
		if (names && n < *count) names[n] = name;
	*count = n;
	return OK;
}

static ze_result_t log_string(ze_module_build_log_handle_t log, size_t *bytes, char *text) {
	if (text) snprintf(text, *bytes, "%s", (char *)log);
	*bytes = strlen((char *)log) + 1;
	return OK;
}

static ze_result_t log_destroy(ze_module_build_log_handle_t log) {
	free(log);
	return OK;
}

static ze_result_t kernel_create(ze_module_handle_t module, const ze_kernel_desc_t *desc, ze_kernel_handle_t *out) {
	LOCKED;
	OBJECT(module, m, MODULE, module);
	CHECK(desc->stype == ZE_STRUCTURE_TYPE_KERNEL_DESC);
	struct kernel *k = NEW(kernel, KERNEL);
	if (!(k->cl = clCreateKernel(m->program, desc->pKernelName, NULL))) return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
	clGetKernelInfo(k->cl, CL_KERNEL_NUM_ARGS, sizeof k->params, &k->params, NULL);
	clGetKernelWorkGroupInfo(k->cl, cl_device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof k->required, k->required, NULL);
	clGetKernelWorkGroupInfo(k->cl, cl_device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof k->local_bytes, &k->local_bytes, NULL);
	CHECK(k->params <= MOST_ARGS);
	// OpenCL will not say which parameters of a SPIR-V kernel are global pointers, but only those take a null one.
	for (cl_uint i = 0; i < k->params; i++) k->is_pointer[i] = clSetKernelArgSVMPointer(k->cl, i, NULL) == CL_SUCCESS;
	k->module = m, m->kernels++;
	*out = (ze_kernel_handle_t)k;
	return OK;
}

#define ON_KERNEL \
	LOCKED; \
	OBJECT(kernel, k, KERNEL, kernel)

static ze_result_t kernel_destroy(ze_kernel_handle_t kernel) {
	ON_KERNEL;
	REQUIRE(k->users == 0, IN_USE);
	k->kind = DEAD, k->module->kernels--;
	clReleaseKernel(k->cl);
	return OK;
}

static ze_result_t kernel_properties(ze_kernel_handle_t kernel, ze_kernel_properties_t *p) {
	ON_KERNEL;
	ANSWER(ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, .numKernelArgs = k->params, .localMemSize = k->local_bytes,
		.requiredGroupSizeX = k->required[0], .requiredGroupSizeY = k->required[1], .requiredGroupSizeZ = k->required[2]);
}

static ze_result_t kernel_name(ze_kernel_handle_t kernel, size_t *bytes, char *name) {
	ON_KERNEL;
	CHECK(!clGetKernelInfo(k->cl, CL_KERNEL_FUNCTION_NAME, name ? *bytes : 0, name, bytes));
	return OK;
}

static ze_result_t kernel_set_indirect(ze_kernel_handle_t kernel, ze_kernel_indirect_access_flags_t flags) {
	ON_KERNEL;
	k->indirect = flags;
	return OK;
}

static ze_result_t kernel_set_size(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
	ON_KERNEL;
	size_t size[3] = {x, y, z};
	REQUIRE(x && y && z && x * y * z <= MOST_ITEMS && (!k->required[0] || !memcmp(size, k->required, sizeof size)),
		ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
	memcpy(k->size, size, sizeof size);
	return OK;
}

static ze_result_t kernel_set_offset(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
	ON_KERNEL;
	k->offset[0] = x, k->offset[1] = y, k->offset[2] = z;
	return OK;
}

static ze_result_t kernel_set_argument(ze_kernel_handle_t kernel, uint32_t i, size_t bytes, const void *value) {
	ON_KERNEL;
	REQUIRE(i < k->params, ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
	cl_int status = k->is_pointer[i] && bytes == sizeof(void *)
		? clSetKernelArgSVMPointer(k->cl, i, value ? *(void **)value : NULL)
		: clSetKernelArg(k->cl, i, bytes, value);
	REQUIRE(status == CL_SUCCESS && (value || bytes <= LOCAL_BYTES), ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
	k->set[i] = true;
	return OK;
}

static bool run_launch(struct command *c) {
	struct launch *l = c->data;
	cl_int status = clEnqueueNDRangeKernel(cl_queue, l->cl, 3, l->offset, l->items, l->size, 0, NULL, NULL);
	if (status == CL_SUCCESS) status = clFinish(cl_queue);
	clReleaseKernel(l->cl);
	REQUIRE(status == CL_SUCCESS, false);
	return true;
}

static ze_result_t append_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, const ze_group_count_t *groups, EVENTS) {
	ON_KERNEL;
	for (cl_uint i = 0; i < k->params; i++) CHECK(k->set[i]);
	CHECK(k->size[0] && groups->groupCountX && groups->groupCountY && groups->groupCountZ);
	// The kernel may load any address from memory.
	static const int flags[] = {ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED};
	for (struct allocation *a = allocations; a; a = a->next) CHECK(a->resident || k->indirect & flags[a->kind]);
	struct launch *l = malloc(sizeof *l);
	uint32_t counts[] = {groups->groupCountX, groups->groupCountY, groups->groupCountZ};
	for (int i = 0; i < 3; i++) l->offset[i] = k->offset[i], l->size[i] = k->size[i], l->items[i] = counts[i] * k->size[i];
	CHECK(l->cl = clCloneKernel(k->cl, NULL));
	return APPEND(.run = run_launch, .data = l, .users = &k->users, .reaches = k->indirect ? ticks : 0);
}
