"""Hornbook's face networks under a plain float32 loop: a DataLoader, one picture augmented at a time, AdamW one-cycle.

Usage: plain_faces.py RUN EPOCHS. The run gives the architecture and the data, and its task scores the result.
"""

import json
import sys

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

import hornbook
from hornbook.data.faces.geometry import FLIP_INDICES, FaceCrop
from hornbook.data.images.augment import erase
from hornbook.data.images.decode import open_picture
from hornbook.models.faces.embedder import arcface_loss
from hornbook.tasks.faces.augment import random_lighting, random_warp
from hornbook.tasks.faces.encoder import CONTEXT
from hornbook.tasks.images.backbones import load_origin
from hornbook.verbs.rereading import reread

run = hornbook.load(sys.argv[1])
epochs = int(sys.argv[2])
task = run.task
settings = task.settings
side = settings.image_size
normalise = task.encoder.normalise
train, val = reread(run.record, run.path, task)
task.build()
if weights := run.record.data["weights"]:
    task.setup.origin = hornbook.load(weights).task
    load_origin(task)
model = task.model.to(memory_format=torch.contiguous_format).train()


class Landmarks(Dataset):
    def __len__(self):
        return len(train)

    def __getitem__(self, item):
        crop = FaceCrop.from_landmarks(train.landmarks[item]).enlarged(CONTEXT)
        pixels = crop.pixels(open_picture(train.pictures.sources[item]), CONTEXT * side, settings.channels)
        points = crop.from_image(train.landmarks[item]) * CONTEXT * side
        keypoints = torch.tensor(np.stack([points.real, points.imag, np.ones(5)], 1)).float()[None, None]
        warp = random_warp(torch.where(torch.rand(1) < 0.5, 1.1, 0.4), side, CONTEXT)
        image = random_lighting(warp.images(normalise.of(pixels[None])))[0]
        return image.contiguous(), warp.keypoints(keypoints, FLIP_INDICES)[0, 0, :, :2] / side


class People(Dataset):
    def __init__(self):
        self.faces = task.encoder.crops(train)  # The faces are detected once, as anyone would do it.

    def __len__(self):
        return len(self.faces.labels)

    def __getitem__(self, item):
        warp = random_warp(torch.tensor([settings.jitter]), side)
        image = random_lighting(erase(warp.images(normalise.of(self.faces.pixels[[item]])), 0.3))[0]
        return image.contiguous(), task.schema["classes"].index(self.faces.labels[item])


def loss(images, targets):
    if run.record.model == "face-align":
        return (model(images) - targets).norm(dim=2).mean()
    return arcface_loss(model.cosines(model(images)), targets, settings.margin, settings.scale)


loader = DataLoader(Landmarks() if run.record.model == "face-align" else People(), 32, shuffle=True)
lr = settings.lr if weights else 3e-3
optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], lr)
schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, lr, epochs=epochs, steps_per_epoch=len(loader))
for _ in range(epochs):
    for batch in loader:
        optimizer.zero_grad()
        loss(*batch).backward()
        optimizer.step()
        schedule.step()
print(json.dumps({"metrics": task.evaluate(val)}))
