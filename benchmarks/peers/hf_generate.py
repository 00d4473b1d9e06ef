"""128 greedy tokens from transformers' GPT-2, timed without the loading. Usage: hf_generate.py PROMPT [bf16]"""

import json
import sys
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL, COUNT = "openai-community/gpt2", 128

tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16 if "bf16" in sys.argv else torch.float32)
prompt = tokenizer(sys.argv[1], return_tensors="pt")
start = time.perf_counter()
ids = model.generate(**prompt, do_sample=False, min_new_tokens=COUNT, max_new_tokens=COUNT)
print(json.dumps({"tokens_per_second": COUNT / (time.perf_counter() - start), "text": tokenizer.decode(ids[0])}))
