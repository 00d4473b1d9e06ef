"""The keys of metrics and of predictions' columns stay in English. In another language, a term stands beside each."""

from hornbook.i18n import current_language, tr, tr_noop

_TERMS = {
    "accuracy": tr_noop("accuracy"),
    "precision": tr_noop("precision"),
    "recall": tr_noop("recall"),
    "f1": tr_noop("F1 score"),
    "auc": tr_noop("area under the ROC curve"),
    "average_precision": tr_noop("average precision"),
    "loss": tr_noop("loss"),
    "brier_loss": tr_noop("Brier score"),
    "rmse": tr_noop("root mean squared error"),
    "mae": tr_noop("mean absolute error"),
    "r2": tr_noop("coefficient of determination"),
    "silhouette": tr_noop("silhouette coefficient"),
    "ari": tr_noop("adjusted Rand index"),
    "interval_coverage": tr_noop("interval coverage"),
    "one_step_error": tr_noop("error one step ahead"),
    "scaled_error": tr_noop("scaled error"),
    "lower": tr_noop("lower bound"),
    "upper": tr_noop("upper bound"),
    "coverage": tr_noop("coverage"),
    "spearman": tr_noop("rank correlation"),
    "map": tr_noop("mean average precision"),
    "map50": tr_noop("mAP at an IoU of 0.5"),
    "mask_map": tr_noop("mAP of the masks"),
    "mask_map50": tr_noop("mAP of the masks at an IoU of 0.5"),
    "miou": tr_noop("mean IoU"),
    "dice": tr_noop("Dice coefficient"),
    "pck": tr_noop("share of correct keypoints"),
    "landmark_error": tr_noop("error of the landmarks"),
    "true_accept": tr_noop("true accept rate"),
    "false_accept": tr_noop("false accept rate"),
    "frechet_distance": tr_noop("Fréchet distance"),
    "energy_distance": tr_noop("energy distance"),
    "variety": tr_noop("variety"),
    "match": tr_noop("agreement with the condition"),
    "code_accuracy": tr_noop("accuracy from the codes"),
    "perplexity": tr_noop("perplexity"),
    "bits_per_byte": tr_noop("bits per byte"),
    "unknown_rate": tr_noop("share of unknown words"),
    "token_accuracy": tr_noop("accuracy of the tokens"),
    "next_sentence_accuracy": tr_noop("accuracy of next sentence prediction"),
    "kl": tr_noop("KL divergence"),
    "reward_accuracy": tr_noop("accuracy of the reward model"),
    "reward_gain": tr_noop("gain in reward"),
    "likelihood_accuracy": tr_noop("accuracy by likelihood"),
    "win_rate": tr_noop("share of wins"),
    "policy_loss": tr_noop("loss of the policy"),
    "score": tr_noop("score"),
    "ms an image": tr_noop("milliseconds for an image"),
    "input": tr_noop("input"),
    "frame": tr_noop("frame"),
    "prediction": tr_noop("prediction"),
    "probability": tr_noop("probability"),
    "similarity": tr_noop("similarity"),
    "alternatives": tr_noop("alternatives"),
    "box": tr_noop("bounding box"),
    "embedding": tr_noop("embedding"),
    "reconstruction": tr_noop("reconstruction"),
    "move": tr_noop("move"),
    "correct": tr_noop("correct"),
    "chance": tr_noop("probability of a win"),
    "ends_in": tr_noop("moves until the end"),
    "exact": tr_noop("exact"),
    "depth": tr_noop("depth of the search"),
    "nodes": tr_noop("nodes searched"),
    "line": tr_noop("expected moves"),
    "next nearest": tr_noop("next nearest words"),
}
_OF_A_CLASS = ("precision", "recall", "probability")  # as in recall_cat


def with_term(key: str) -> str:
    """Such as `recall` in English, and `recall（召回率）` in Chinese. A key with no term stands alone."""
    first_word = key.partition("_")[0]
    term = _TERMS.get(first_word if first_word in _OF_A_CLASS else key)
    if term is None or current_language() == "en":
        return key
    return tr("{key} ({term})", key=key, term=tr(term))
