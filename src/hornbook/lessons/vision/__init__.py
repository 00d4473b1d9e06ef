"""The chapter on detection, segmentation, faces and pose."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Detection, segmentation, faces and pose")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "iou",
        tr_noop("IoU, precision and recall"),
        tr_noop("The overlap of two boxes, then matches, the confusion table and the precision-recall curve."),
        (
            "交并比",
            "精度",
            "召回",
            "精确率",
            "召回率",
            "PR曲线",
            "平均精度",
            "dice",
            "precision",
            "recall",
            "precision-recall",
            "average-precision",
            "intersection-over-union",
        ),
    ),
    Concept(
        "nms",
        tr_noop("Non-maximum suppression"),
        tr_noop("Each box kept or suppressed, in turn."),
        ("非极大值抑制", "非极大抑制", "non-maximum-suppression"),
    ),
    Concept(
        "selective-search",
        tr_noop("Selective search"),
        tr_noop("Small segments merge, the most similar first, and each gives a region proposal."),
        ("选择性搜索", "候选区域", "region-proposals"),
    ),
    Concept(
        "roi-pooling",
        tr_noop("RoI pooling and RoIAlign"),
        tr_noop("A region is cut into bins, with rounding and without it."),
        ("感兴趣区域池化", "兴趣区域汇聚", "RoI池化", "roi-align", "roi"),
    ),
    Concept(
        "anchors",
        tr_noop("Anchor boxes"),
        tr_noop("YOLO's grid, priors and default boxes, and which of them must learn an object."),
        ("锚框", "先验框", "默认框", "anchor", "anchor-boxes", "default-boxes", "prior-boxes"),
    ),
    Concept(
        "pixel-losses",
        tr_noop("Losses for segmentation"),
        tr_noop("Cross-entropy against Dice on a small object, edge weights, and mirror padding."),
        ("分割损失", "镜像填充", "Dice损失", "dice-loss", "mirror-padding", "edge-weights"),
    ),
    Concept(
        "face-embedding",
        tr_noop("Face verification and identification"),
        tr_noop("Distances between embeddings, the threshold, and closed against open sets."),
        ("人脸验证", "开集识别", "闭集识别", "人脸嵌入", "face-verification", "open-set"),
    ),
    Concept(
        "heatmaps",
        tr_noop("Heat maps and part affinity fields"),
        tr_noop("The joints' heat maps and the limbs' fields, and how they are grouped into people."),
        ("热图", "姿态估计", "热力图", "部位亲和场", "heatmap", "pose-estimation", "part-affinity-fields", "paf"),
    ),
)
