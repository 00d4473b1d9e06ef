"""transformers' DETR, fine-tuned from COCO's weights at 320 px. Usage: hf_detr.py FOLDER STEPS

It trains on FOLDER/train, a Pascal VOC root, and prints its detections on FOLDER/test. The optimizer is the paper's,
with three changes for a short run on a CPU: the ResNet is frozen, the new class head learns ten times as fast as the
rest, and the learning rate falls linearly.
"""

import json
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import torch
from PIL import Image
from torchvision.ops import box_convert
from torchvision.transforms import functional as F
from transformers import DetrForObjectDetection

SIZE, BATCH = (320, 240), 4
folder, steps = Path(sys.argv[1]), int(sys.argv[2])
torch.manual_seed(0)


def pixels_of(image):
    pixels = F.to_tensor(image.convert("RGB").resize(SIZE, Image.Resampling.BILINEAR))
    return F.normalize(pixels, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


def read(file):
    image = Image.open(file.parent.parent / "JPEGImages" / f"{file.stem}.jpg")
    things = ElementTree.parse(file).findall("object")
    edges = [[float(one.findtext(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax")] for one in things]
    boxes = box_convert(torch.tensor(edges) / torch.tensor(image.size * 2), "xyxy", "cxcywh")
    labels = torch.tensor([names.setdefault(one.findtext("name"), len(names)) for one in things])
    has_area = (boxes[:, 2:] > 0).all(1)
    return pixels_of(image), boxes[has_area], labels[has_area]


def maybe_mirrored(pixels, boxes, labels):
    if torch.rand(()) < 0.5:
        pixels = pixels.flip(2)
        boxes = torch.cat([1 - boxes[:, :1], boxes[:, 1:]], 1)
    return pixels, {"boxes": boxes, "class_labels": labels}


def train():
    model.model.backbone.requires_grad_(False)
    head = list(model.class_labels_classifier.parameters())
    rest = [weight for name, weight in model.named_parameters() if weight.requires_grad and "class_labels" not in name]
    optimizer = torch.optim.AdamW([{"params": rest}, {"params": head, "lr": 1e-3}], 1e-4, weight_decay=1e-4, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    order = torch.cat([torch.randperm(len(examples)) for _ in range(steps * BATCH // len(examples) + 1)])
    model.train()
    for items in order.split(BATCH)[:steps]:
        pixels, targets = zip(*(maybe_mirrored(*examples[item]) for item in items), strict=True)
        model(torch.stack(pixels), labels=list(targets)).loss.backward()
        torch.nn.utils.clip_grad_norm_(rest + head, 0.1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    model.eval()


@torch.no_grad()
def detect(file):
    image = Image.open(file)
    output = model(pixels_of(image)[None])
    scores, labels = output.logits[0].softmax(1)[:, :-1].max(1)
    boxes = box_convert(output.pred_boxes[0], "cxcywh", "xyxy") * torch.tensor(image.size * 2)
    rows = sorted(zip(scores.tolist(), labels.tolist(), boxes.tolist(), strict=True), reverse=True)
    return [{"label": list(names)[label], "score": score, "box": box} for score, label, box in rows]


names = {}
examples = [read(file) for file in sorted(folder.glob("train/Annotations/*.xml"))]
model = DetrForObjectDetection.from_pretrained(
    "facebook/detr-resnet-50", num_labels=len(names), ignore_mismatched_sizes=True
)
train()
start = time.perf_counter()
detections = {file.stem: detect(file) for file in sorted(folder.glob("test/JPEGImages/*.jpg"))}
print(json.dumps({"detections": detections, "predicting": time.perf_counter() - start}))
