"""The peers of examples/llm.

python3 peer.py save FOLDER   saves a small random Llama from the transformers library, with its logits
python3 peer.py time          times the 1.1B shape in PyTorch on a GPU, as `llm -shape 1.1B -time 512` does
"""

import json
import sys
import time

import torch
import torch.nn.functional as F


def save(folder):
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.manual_seed(1)
    rotary = dict(rope_type="llama3", rope_theta=500.0, factor=4.0, low_freq_factor=1.0, high_freq_factor=4.0,
                  original_max_position_embeddings=32)
    config = LlamaConfig(vocab_size=50, hidden_size=64, intermediate_size=96, num_hidden_layers=2, num_attention_heads=4,
                         num_key_value_heads=2, initializer_range=0.12, rope_parameters=rotary, eos_token_id=None)
    model = LlamaForCausalLM(config)
    for name, gain in model.named_parameters():
        if "norm" in name:
            gain.data.uniform_(0.5, 1.5)
    model.bfloat16().save_pretrained(folder)
    model = LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokens, steps = torch.randint(50, (40,)).tolist(), []
    prompt = tokens.copy()
    for _ in range(6):
        steps.append(model(torch.tensor([tokens])).logits[0, -1])
        tokens.append(int(steps[-1].argmax()))
    with open(f"{folder}/expected.json", "w") as file:
        json.dump(dict(Prompt=prompt, Next=tokens[len(prompt):], First=steps[0].tolist(), Last=steps[-1].tolist()), file)


@torch.inference_mode()
def measure(prompt=512, count=32, words=32000, width=2048, inner=5632, depth=22, heads=32, groups=4, size=64):
    torch.set_default_device("cuda")
    torch.set_default_dtype(torch.bfloat16)
    weights = lambda rows, columns: torch.randn(rows, columns) / columns**0.5
    length = prompt + count
    embedding, unembedding, gain = weights(words, width), weights(words, width), torch.ones(width)
    layers = [(weights((heads + 2 * groups) * size, width), weights(width, width), weights(2 * inner, width),
               weights(width, inner), torch.zeros(2, 1, groups, length, size)) for _ in range(depth)]
    places = torch.arange(length)
    angles = (places[:, None].float() * 1e4 ** -(torch.arange(size // 2).float() * 2 / size)).repeat(1, 2)
    cosines, sines = angles.cos().bfloat16(), angles.sin().bfloat16()
    sines[:, : size // 2] *= -1

    def forward(tokens, positions):
        n, x, cos, sin = len(tokens), embedding[tokens], cosines[positions], sines[positions]
        mask = None if n > 1 else (places <= positions)[None]
        for attention, output, feed, down, cache in layers:
            projected = F.linear(F.rms_norm(x, (width,), gain), attention).view(1, n, -1, size).transpose(1, 2)
            turned = projected[:, : heads + groups]
            turned = torch.addcmul(turned * cos, turned.roll(size // 2, -1), sin)
            cache[0].index_copy_(2, positions, turned[:, heads:])
            cache[1].index_copy_(2, positions, projected[:, heads + groups :])
            keys, values = cache[:, :, :, :n] if n > 1 else cache
            mixed = F.scaled_dot_product_attention(turned[:, :heads], keys, values, mask, is_causal=n > 1, enable_gqa=True)
            x = torch.addmm(x, mixed.transpose(1, 2).reshape(n, width), output.T)
            gate, up = F.linear(F.rms_norm(x, (width,), gain), feed).chunk(2, -1)
            x = torch.addmm(x, F.silu(gate) * up, down.T)
        return F.linear(F.rms_norm(x[-1:], (width,), gain), unembedding).argmax(-1)

    def best(run):
        times = []
        for _ in range(3):
            torch.cuda.synchronize()
            start = time.perf_counter()
            run()
            torch.cuda.synchronize()
            times.append(1000 * (time.perf_counter() - start))
        return min(times)

    print(f"prompt of {prompt}: {best(lambda: forward(torch.zeros(prompt, dtype=torch.long), places[:prompt])):.3f} ms")
    token, position, graph = torch.zeros(1, dtype=torch.long), torch.tensor([prompt]), torch.cuda.CUDAGraph()
    forward(token, position)
    with torch.cuda.graph(graph):
        token.copy_(forward(token, position))
        position += 1

    def decode():
        position.fill_(prompt)
        for _ in range(count):
            graph.replay()

    print(f"each of the next {count}, by a CUDA graph: {best(decode) / count:.3f} ms")


{"save": save, "time": measure}[sys.argv[1]](*sys.argv[2:])
