"""The chapter on classical machine learning."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Classical machine learning")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "least-squares",
        tr_noop("Least squares"),
        tr_noop("The normal equation on a few points, and what happens with more features than rows."),
        ("最小二乘", "正规方程", "最小二乘法", "线性回归", "normal-equation", "linear-regression", "ols"),
    ),
    Concept(
        "gradient-descent",
        tr_noop("Gradient descent"),
        tr_noop("Paths on a loss surface at a small, a good and a diverging learning rate."),
        ("梯度下降", "学习率", "梯度下降法", "learning-rate", "gd"),
    ),
    Concept(
        "optimizers",
        tr_noop("Optimizers"),
        tr_noop("SGD, momentum, Adagrad, RMSProp, Adam, AMSGrad and AdaBound on one surface."),
        (
            "优化器",
            "动量",
            "随机梯度下降",
            "optimizer",
            "optimisers",
            "sgd",
            "momentum",
            "adagrad",
            "rmsprop",
            "adam",
            "amsgrad",
            "adabound",
        ),
    ),
    Concept(
        "overfitting",
        tr_noop("Overfitting"),
        tr_noop("Training and validation error against degree and epoch, and three remedies."),
        (
            "过拟合",
            "提前停止",
            "早停",
            "欠拟合",
            "随机失活",
            "暂退法",
            "数据增强",
            "underfitting",
            "early-stopping",
            "dropout",
            "augmentation",
        ),
        trains=True,
    ),
    Concept(
        "regularization",
        tr_noop("Regularisation"),
        tr_noop("Ridge and the lasso: their priors, contours and paths, and why one is sparse."),
        ("正则化", "岭回归", "权重衰减", "regularisation", "ridge", "lasso", "l1", "l2", "weight-decay"),
    ),
    Concept(
        "cross-validation",
        tr_noop("Cross-validation"),
        tr_noop("The folds, and the decision regions of k nearest neighbours as k changes."),
        ("交叉验证", "留一法", "k近邻", "k-fold", "leave-one-out", "knn"),
    ),
    Concept(
        "logistic-loss",
        tr_noop("The loss of logistic regression"),
        tr_noop("Cross-entropy against squared error, and the gradient of each far from the target."),
        ("逻辑回归的损失", "逻辑回归", "对数几率回归", "logistic", "logistic-regression", "log-loss"),
    ),
    Concept(
        "kmeans",
        tr_noop("k-means clustering"),
        tr_noop("Each assignment and move, from good and bad first centres."),
        ("k均值", "聚类", "k均值聚类", "clustering"),
    ),
)
