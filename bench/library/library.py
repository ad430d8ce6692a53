"""The library suite's peers, in PyTorch with TF32 off. It is used as ../work/harness.cuh says."""

import functools
import statistics
import sys
import warnings

import numpy
import torch
import torch.nn.functional as F

warnings.simplefilter("ignore")
torch.cuda.set_device(int(sys.argv[1]))
torch.set_default_device("cuda")
torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True


# random_bits, unit and sample equal their forms in ../work/data.go.
def random_bits(stream, n):
    low = 0xFFFFFFFF
    x = (torch.arange(n) * 0x9E3779B1 + stream * 0x632BE5AB) & low
    x = ((x ^ (x >> 16)) * 0x85EBCA6B) & low
    x = ((x ^ (x >> 13)) * 0xC2B2AE35) & low
    return x ^ (x >> 16)


def unit(stream, *shape):
    return ((random_bits(stream, int(numpy.prod(shape))) >> 8).float() / (1 << 24)).view(shape)


def sample(result):
    count, edge = 4096, 64
    flat = result.reshape(-1)
    n = len(flat)
    if n <= count:
        return flat.tolist()
    at = random_bits(0, count) % n
    at[:edge] = torch.arange(edge)
    at[edge : 2 * edge] = n - 1 - torch.arange(edge)
    return flat[at].tolist()


# Each of these makes its data, and returns the call to time.


def product(m, n, k):
    return functools.partial(torch.mm, unit(1, m, k), unit(2, k, n))


def product_nt(m, n, k):
    return functools.partial(torch.mm, unit(1, m, k), unit(2, n, k).T)


def product_tn(m, n, k):
    return functools.partial(torch.mm, unit(1, k, m).T, unit(2, k, n))


def product_tt(m, n, k):
    return functools.partial(torch.mm, unit(1, k, m).T, unit(2, n, k).T)


def product64(m, n, k):
    return functools.partial(torch.mm, unit(1, m, k).double(), unit(2, k, n).double())


def batched(count, m, n, k):
    return functools.partial(torch.bmm, unit(1, count, m, k), unit(2, count, k, n))


def convolution(images, channels, filters, side, window):
    x, weights = unit(1, images, channels, side, side), unit(2, filters, channels, window, window)
    return functools.partial(F.conv2d, x, weights, padding=window // 2)


def distances(m, n, k):
    return functools.partial(torch.cdist, unit(1, m, k), unit(2, n, k))


def min_plus(m, n, k):
    # No library has a call for this. Compiled, the sums are never stored.
    fused = torch.compile(lambda a, b: (a[:, :, None] + b[None, :, :]).amin(1))
    return functools.partial(fused, unit(1, m, k), unit(2, k, n))


def attention(heads, n, d):
    return functools.partial(F.scaled_dot_product_attention, *(unit(stream, 1, heads, n, d) for stream in (1, 2, 3)))


def matvec(m, n):
    return functools.partial(torch.mv, unit(1, m, n), unit(2, n))


def sparse(n, longest):
    starts = torch.from_numpy(numpy.fromfile("sparse.in", dtype="<i4")).cuda()
    entries = int(starts[-1])
    a = torch.sparse_csr_tensor(starts, (random_bits(4, entries) % n).int(), unit(1, entries), (n, n))
    return functools.partial(torch.mv, a, unit(2, n))


def softmax(m, n):
    return functools.partial(torch.softmax, 8 * unit(1, m, n), 1)


def layer_norm(m, n):
    return functools.partial(F.layer_norm, 8 * unit(1, m, n), (n,), unit(2, n), unit(3, n))


def argmax(m, n):
    return functools.partial(torch.argmax, unit(1, m, n), 1)


def prefix_sums(m, n):
    return functools.partial(torch.cumsum, 8 * unit(1, m, n), 1)


def column_statistics(m, n):
    x = unit(1, m, n)
    return lambda: (*reversed(torch.var_mean(x, 0, correction=0)), x.amax(0))


def narrow(dtype, m, n, k, transposed):
    b = unit(2, n, k).to(dtype).T if transposed else unit(2, k, n).to(dtype)
    return functools.partial(torch.mm, unit(1, m, k).to(dtype), b)


def bfloat16(m, n, k):
    return narrow(torch.bfloat16, m, n, k, True)


def bfloat16_nn(m, n, k):
    return narrow(torch.bfloat16, m, n, k, False)


def float16(m, n, k):
    return narrow(torch.float16, m, n, k, True)


def int8(m, n, k):
    a, b = (random_bits(stream, rows * k).to(torch.int8).view(rows, k) for stream, rows in ((1, m), (2, n)))
    return functools.partial(torch._int_mm, a, b.T)


def matvec_bfloat16(m, n):
    return functools.partial(torch.mv, unit(1, m, n).bfloat16(), unit(2, n).bfloat16())


def training(batch, *widths):
    layers = [torch.nn.Linear(inputs, outputs) for inputs, outputs in zip(widths, widths[1:])]
    for i, layer in enumerate(layers):
        layer.weight.data = (unit(2 + i, *layer.weight.shape) - 0.5) * (4 / layer.in_features**0.5)
        layer.bias.data.zero_()
    model = torch.nn.Sequential(*[part for layer in layers for part in (torch.nn.ReLU(), layer)][1:])
    x, labels = unit(1, batch, widths[0]), random_bits(9, batch) % widths[-1]
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1, fused=True)

    def step():
        optimiser.zero_grad()
        F.cross_entropy(model(x), labels).backward()
        optimiser.step()
        return tuple(parameter.data for parameter in model.parameters())

    return step


def dense_gelu(m, n, k):
    x, weights, bias = unit(1, m, k), unit(2, n, k), unit(3, n)
    return lambda: F.gelu(F.linear(x, weights, bias), approximate="tanh")


def manhattan(m, n, k):
    return functools.partial(torch.cdist, unit(1, m, k), unit(2, n, k), p=1)


def gaussian_kernel(m, n, k):
    a, b = unit(1, m, k), unit(2, n, k)
    return lambda: torch.addmm(a.square().sum(1)[:, None] + b.square().sum(1), a, b.T, beta=-1 / 16, alpha=1 / 8).exp_()


def gathered_product(m, n, k):
    table, weights, picks = unit(1, m, k), unit(2, k, n), random_bits(3, m) % m
    return lambda: table[picks] @ weights


def dilated_convolution(signals, channels, filters, steps, taps):
    x, weights = F.pad(unit(1, signals, channels, steps), (4 * (taps - 1), 0)), unit(2, filters, channels, taps)
    return functools.partial(F.conv1d, x, weights, dilation=4)


def depthwise_convolution(planes, side, window):
    x, weights = unit(1, 1, planes, side, side), unit(2, planes, 1, window, window)
    return functools.partial(F.conv2d, x, weights, padding=window // 2, groups=planes)


def batched_matvec(count, m, n):
    return functools.partial(torch.bmm, unit(1, count, m, n), unit(2, count, n, 1))


def log_softmax(m, n):
    return functools.partial(torch.log_softmax, 8 * unit(1, m, n), 1)


def unit_rows(m, n):
    return functools.partial(F.normalize, 8 * unit(1, m, n))


def row_ranges(m, n):
    x = unit(1, m, n)
    return lambda: torch.sub(*reversed(torch.aminmax(x, dim=1)))


def median_milliseconds(call, runs=11):
    events = [(torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)) for _ in range(runs)]
    torch.cuda._sleep(30_000_000)  # so that the device never waits for Python
    for start, end in events:
        start.record()
        call()
        end.record()
    torch.cuda.synchronize()
    return statistics.median(start.elapsed_time(end) for start, end in events)


@functools.cache
def measure(twin):
    name, *sizes = twin.split()
    call = globals()[name.replace("-", "_")](*map(int, sizes))
    results = call()
    samples = [x for result in (results if isinstance(results, tuple) else [results]) for x in sample(result)]
    if name == "softmax":
        samples = [x * int(sizes[1]) for x in samples]
    return " ".join(map(str, ["-", median_milliseconds(call), *samples]))


print(0, 0, 0)
for twin in sys.argv[2:]:
    print(measure(twin))
