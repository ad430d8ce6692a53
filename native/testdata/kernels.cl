// The kernels of kernels.cu, in OpenCL C.
typedef struct { long scale; int terms[5]; } polynomial;

kernel void saxpy(int n, float a, global const float *x, global float *y) {
	int i = get_global_id(0);
	if (i < n) y[i] += a * x[i];
}

kernel void evaluate(char bias, polynomial p, global long *out, global int *unused) {
	int i = get_global_id(0);
	out[i] = unused ? -1 : bias + p.scale * p.terms[i];
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void reverse(global long *data, local char *flags, local long *tile) {
	local int own[100];
	int i = get_local_id(0);
	tile[i] = data[get_global_id(0)];
	own[i] = i;
	if (i < 3) flags[i] = i;
	barrier(CLK_LOCAL_MEM_FENCE);
	data[get_global_id(0)] = tile[own[63 - i]] + flags[2];
}

kernel void place(global int *out) {
	int x = get_group_id(0) * get_local_size(0) + get_local_id(0), y = get_group_id(1) * get_local_size(1) + get_local_id(1);
	out[y * 6 + x] = get_global_id(0) + 1000 * get_global_id(1);
}

kernel void churn(global uint *x, int rounds) {
	uint v = *x;
	for (int i = 0; i < rounds; i++) v = v * v + 1;
	*x = v;
}
