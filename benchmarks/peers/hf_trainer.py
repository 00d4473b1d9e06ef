"""bert-base-uncased under transformers' Trainer, on label-and-text lines. Usage: hf_trainer.py TRAIN VAL [bf16]

One epoch in batches of 16, each padded to its own longest sentence. The rest is the Trainer's default: fused AdamW at
5e-5, falling linearly. It validates once, and saves the model but no checkpoint.
"""

import json
import sys
import tempfile
from pathlib import Path

from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments, set_seed
from transformers.trainer_callback import PrinterCallback

MODEL = "google-bert/bert-base-uncased"

set_seed(0)
tokenizer = AutoTokenizer.from_pretrained(MODEL)


def examples(path):
    lines = (line.split(" ", 1) for line in Path(path).read_text(encoding="utf-8").splitlines())
    return [{**tokenizer(text), "label": int(label)} for label, text in lines]


with tempfile.TemporaryDirectory() as folder:
    arguments = TrainingArguments(
        folder,
        num_train_epochs=1,
        per_device_train_batch_size=16,
        per_device_eval_batch_size=16,
        use_cpu=True,
        bf16="bf16" in sys.argv,
        save_strategy="no",
        disable_tqdm=True,
        report_to="none",
    )
    trainer = Trainer(
        AutoModelForSequenceClassification.from_pretrained(MODEL, num_labels=2),
        arguments,
        train_dataset=examples(sys.argv[1]),
        eval_dataset=examples(sys.argv[2]),
        processing_class=tokenizer,
        compute_metrics=lambda found: {"accuracy": (found.predictions.argmax(1) == found.label_ids).mean()},
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train()
    trainer.save_model()
    print(json.dumps({"accuracy": trainer.evaluate()["eval_accuracy"]}))
