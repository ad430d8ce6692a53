// SYCL kernels, for DPC++. A lambda's captures are its kernel's arguments, in the order of their first use.
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

class saxpy;
class reverse;
class third;

void submit(sycl::queue &q, int n, float a, int unused, const float *x, float *y, double *wide) {
	q.parallel_for<saxpy>(sycl::nd_range<1>(n, 4), [=](sycl::nd_item<1> item) {
		(void)unused;
		if (int i = item.get_global_id(0); i < n) y[i] += a * x[i];
	});

	struct reversal {
		float *y;
		void operator()(sycl::nd_item<2> item) const {
			auto *tile = static_cast<float *>(experimental::get_work_group_scratch_memory());
			size_t i = item.get_local_linear_id();
			tile[i] = y[i];
			sycl::group_barrier(item.get_group());
			y[i] = tile[7 - i];
		}
		auto get(experimental::properties_tag) const { return experimental::properties{experimental::work_group_size<2, 4>}; }
	};
	q.parallel_for<reverse>(sycl::nd_range<2>({2, 4}, {2, 4}), reversal{y});

	q.single_task<third>([=] { *wide /= 3; });
}
