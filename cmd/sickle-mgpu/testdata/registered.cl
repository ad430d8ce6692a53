kernel void NAME(global int *out, int step) { out[get_global_id(0)] = step * get_global_id(0); }
