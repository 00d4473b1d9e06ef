"""The network of a Hornbook pose run, trained afresh as most people would: float32, a DataLoader, AdamW, one cycle.

Usage: plain_pose.py RUN SECONDS
It runs in Hornbook's own environment, and takes from it the network, its loss, the labels and the scoring. The same
stages are frozen, and the augmentation is as strong. SECONDS are for the whole script.
"""

import itertools
import json
import sys
import time

import psutil
import torch
from PIL import Image
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms.functional import pil_to_tensor

import hornbook
from hornbook.data.images.augment import Warp, tint
from hornbook.models.pose.network import PoseTargets
from hornbook.tasks.images.backbones import load_origin
from hornbook.verbs.rereading import reread

LEARNING_RATE = 5e-3  # This is the peak of the schedule.
SCHEDULE_STEPS = 1000
SCORING_SECONDS = 3

run = hornbook.load(sys.argv[1], precision="fp32")
seconds = float(sys.argv[2])
task = run.task
settings = task.settings
train, val = reread(run.record, run.path, task)
task.build()
if weights := run.record.data["weights"]:
    task.setup.origin = hornbook.load(weights).task
    load_origin(task)
model = task.model.to(memory_format=torch.contiguous_format).train()
side = task.frame.width
augmentation = {name: getattr(settings, name) for name in ("shift", "zoom", "shrink", "degrees", "mirror")}


class Windows(Dataset):
    def __init__(self):
        self.examples = task.encoder.examples(task.encoder.images(train))

    def __len__(self):
        return len(self.examples)

    def __getitem__(self, index):
        image, (left, top, length) = self.examples[index]
        crop = Image.open(image.source).convert("RGB").crop((left, top, left + length, top + length))
        pixels = pil_to_tensor(crop.resize((side, side), Image.Resampling.BILINEAR)).movedim(0, 2)[None]
        keypoints = torch.tensor([[person.keypoints for person in image.annotations]])
        keypoints[..., :2] = (keypoints[..., :2] - torch.tensor([left, top])) * side / length
        boxes = torch.tensor([[person.box for person in image.annotations]])
        boxes = (boxes - torch.tensor([left, top] * 2)) * side / length
        warp = Warp.random(1, side, side, **augmentation)
        inputs = tint(warp.images(task.encoder.normalise(pixels), padding_mode="zeros"), settings.tint)
        return inputs[0], warp.keypoints(keypoints, task.skeleton.counterparts)[0], warp.boxes(boxes)[0]


def collate(items):
    images, keypoints, boxes = zip(*items, strict=True)
    return torch.stack(images).contiguous(), PoseTargets(pad_sequence(keypoints, True), pad_sequence(boxes, True))


loader = DataLoader(Windows(), settings.batch_size, shuffle=True, collate_fn=collate)
optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], LEARNING_RATE)
schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=SCHEDULE_STEPS + 1)
began = time.time()
deadline = psutil.Process().create_time() + seconds - SCORING_SECONDS
for images, targets in itertools.chain.from_iterable(itertools.repeat(loader)):
    optimizer.zero_grad()
    model.loss(images, targets).backward()
    optimizer.step()
    progress = (time.time() - began) / max(deadline - began, 1e-9)
    if progress >= 1:
        break
    while schedule.last_epoch < progress * SCHEDULE_STEPS:
        schedule.step()
print(json.dumps(task.evaluate(val)))
