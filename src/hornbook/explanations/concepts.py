"""What each concept of `hornbook show` is, in a few sentences."""

from hornbook.i18n import tr_noop

DEFINITIONS = {
    "bayes": tr_noop(
        "Bayes' theorem updates a belief with evidence. The posterior is the prior times the likelihood, divided by "
        "the probability of the evidence."
    ),
    "mle-map": tr_noop(
        "Maximum likelihood chooses the parameters under which the data is most probable. Maximum a posteriori (MAP) "
        "also multiplies by a prior, whose pull fades as the data grows."
    ),
    "entropy": tr_noop(
        "Entropy is the mean surprise of a distribution P. Cross-entropy is the mean surprise when P is predicted by "
        "Q. Their difference is the KL divergence, which is never negative."
    ),
    "least-squares": tr_noop(
        "Least squares fits a model by making the sum of its squared errors smallest. For a linear model, setting the "
        "gradient to zero gives the normal equation."
    ),
    "gradient-descent": tr_noop(
        "Gradient descent lowers a loss by small steps against its gradient. The learning rate sets the size of the "
        "steps: too small is slow, and too large diverges."
    ),
    "optimizers": tr_noop(
        "An optimizer turns gradients into changes of the weights. SGD follows the gradient of a mini-batch. Adagrad "
        "and RMSProp scale each weight's step by its past gradients, and Adam adds momentum to that."
    ),
    "overfitting": tr_noop(
        "A model overfits when it learns the noise of its training set: the training error falls while the validation "
        "error rises. More data, a simpler model, regularisation and early stopping all work against it."
    ),
    "regularization": tr_noop(
        "Regularisation makes a model prefer simple solutions, usually by a penalty on its weights. The L2 penalty "
        "shrinks them all, and the L1 penalty makes some exactly zero."
    ),
    "cross-validation": tr_noop(
        "Cross-validation splits the data into k folds. Each fold in turn tests a model that was trained on the "
        "others. The mean score is used to choose hyperparameters."
    ),
    "logistic-loss": tr_noop(
        "Logistic regression is trained by cross-entropy. Its gradient stays large when a prediction is confidently "
        "wrong, where that of the squared error nearly vanishes."
    ),
    "kmeans": tr_noop(
        "Clustering groups similar examples with no labels. k-means does it by assigning each example to its nearest "
        "centre, and moving each centre to the mean of its examples."
    ),
    "xor": tr_noop(
        "XOR is true when exactly one of its two inputs is. It is not linearly separable, so a perceptron cannot learn "
        "it. One hidden layer is enough."
    ),
    "activations": tr_noop(
        "An activation function, such as the sigmoid, tanh or ReLU, is the nonlinear step after a layer. Without it, "
        "any stack of linear layers would equal a single one."
    ),
    "backprop": tr_noop(
        "Backpropagation finds the gradient of the loss for every weight. A forward pass computes each layer's output, "
        "and a backward pass applies the chain rule from the last layer to the first."
    ),
    "vanishing-gradients": tr_noop(
        "A gradient is a product with one factor for each layer or time step. Small factors make it vanish, and large "
        "ones make it explode. Gradient clipping limits its norm, which cures only the explosion."
    ),
    "convolution": tr_noop(
        "A convolution slides a small kernel over an image, and takes a weighted sum at each place. The stride is its "
        "step, and padding adds a border. Dilation spreads the kernel out, and a transposed convolution enlarges the "
        "map."
    ),
    "pooling": tr_noop(
        "Pooling shrinks a feature map by keeping the maximum or the mean of each window. Spatial pyramid pooling uses "
        "grids of several sizes, and gives a vector of a fixed length for any input."
    ),
    "receptive-field": tr_noop(
        "The receptive field of a cell in a feature map is the part of the image that can affect it. It grows with "
        "each layer, and faster after a stride or with dilation."
    ),
    "light-convolutions": tr_noop(
        "These convolutions save weights and arithmetic. A group convolution connects channels only within their "
        "group. A depthwise separable one filters each channel alone, and then mixes them with 1 × 1 kernels."
    ),
    "residual": tr_noop(
        "A residual connection adds a block's input to its output. The block learns only a correction, and the "
        "gradient has a direct path back, so very deep networks can be trained."
    ),
    "iou": tr_noop(
        "Intersection over union (IoU) is the area that two regions share, divided by the area that they cover. "
        "Precision is the share of detections that are right, and recall is the share of objects that are found."
    ),
    "nms": tr_noop(
        "Non-maximum suppression removes duplicate detections. It keeps the box with the highest score, drops the "
        "boxes that overlap it too much, and repeats with the rest."
    ),
    "selective-search": tr_noop(
        "Selective search proposes regions that may hold an object. It cuts the image into small pieces, and keeps "
        "merging the most similar neighbours. The box of each region is a proposal."
    ),
    "roi-pooling": tr_noop(
        "RoI pooling cuts a region of a feature map into a fixed grid of bins, and pools each. It rounds to whole "
        "cells. RoIAlign interpolates instead, and so keeps the exact position."
    ),
    "anchors": tr_noop(
        "Anchors, also called priors or default boxes, are boxes of set shapes at each cell of a feature map. A "
        "detector scores each one and predicts a small correction to it."
    ),
    "pixel-losses": tr_noop(
        "A segmentation loss compares two masks. Cross-entropy counts all pixels alike, so a small object hardly "
        "matters, while the Dice loss measures overlap. Mirror padding reflects the image to give its border some "
        "context."
    ),
    "face-embedding": tr_noop(
        "Face verification says that two faces are one person if their embeddings are closer than a threshold. In "
        'open-set recognition a face may belong to nobody who is known, so the answer can be "unknown".'
    ),
    "heatmaps": tr_noop(
        "Pose estimation finds the joints of people. A heat map gives each place a score for one kind of joint, and "
        "its peaks are the joints. They are then grouped into people."
    ),
    "gan-game": tr_noop(
        "In adversarial training a generator makes fakes, and a discriminator tells them from real data. The best "
        "discriminator gives the real density as a share of the sum of both densities, which is 1/2 once the fakes are "
        "perfect."
    ),
    "latent-space": tr_noop(
        "A latent space holds the short codes from which a model generates its examples. Nearby codes give similar "
        "examples, so one can move smoothly between two of them, or add a direction that has a meaning."
    ),
    "word-vectors": tr_noop(
        "A one-hot vector has a single 1, at its word's place, and a bag of words adds these up. A word vector is "
        "short and learnt, so that similar words lie close. Negative sampling trains it against a few random words."
    ),
    "ngram": tr_noop(
        "A language model gives the probability of the next word. Under the Markov assumption, that depends only on "
        "the last few words. Perplexity is the mean number of choices that the model hesitates among, so lower is "
        "better."
    ),
    "rnn": tr_noop(
        "A recurrent network reads a sequence step by step, and carries a hidden state from each step to the next. A "
        "bidirectional one reads both ways, so it cannot be used to predict the future."
    ),
    "lstm-gates": tr_noop(
        "A gate is a number from 0 to 1 that scales a signal. In an LSTM the forget gate keeps or erases the cell, the "
        "input gate writes to it, and the output gate shows it."
    ),
    "attention": tr_noop(
        "Attention takes a weighted mean of values, with weights from how well each key matches a query. Multi-head "
        "attention does this several times side by side. A mask hides the positions that must not be seen."
    ),
    "positional-encoding": tr_noop(
        "Attention alone ignores the order of the tokens. A positional encoding adds to each token a vector for its "
        "position, such as sines and cosines of several wavelengths."
    ),
    "decoding": tr_noop(
        "Decoding turns a model's probabilities into a text. Greedy decoding takes the most probable token. Sampling "
        "draws one at random, more freely at a higher temperature. Beam search keeps the few best texts so far."
    ),
    "pretraining": tr_noop(
        "Pre-training learns from much unlabelled data, by a task such as predicting hidden or next tokens. "
        "Fine-tuning then goes on training that model on a few labelled examples of the real task."
    ),
    "scaling": tr_noop(
        "A language model's loss falls smoothly as its size, data and training grow. Some abilities seem to emerge "
        "suddenly, which can come from scoring only the answers that are wholly right."
    ),
    "alpha-beta": tr_noop(
        "Minimax values a position by assuming that both sides play their best. Alpha-beta pruning skips each branch "
        "that cannot change the result, and finds the same value with less search."
    ),
    "mcts": tr_noop(
        "Monte Carlo tree search repeats selection, expansion, rollout and backup. Its upper confidence bound (UCB) "
        "balances the moves that have done well against those that were seldom tried."
    ),
    "planning": tr_noop(
        "Planning searches for a sequence of actions that leads from the initial state to a goal. Each action has "
        "preconditions, and lists of the facts that it adds and deletes."
    ),
    "q-learning": tr_noop(
        "In reinforcement learning an agent acts, receives rewards, and learns a policy that earns the most over time. "
        "It must balance exploring new actions against using the best that it knows."
    ),
    "semi-supervised": tr_noop(
        "Semi-supervised learning uses a few labelled examples together with many unlabelled ones. Weak supervision "
        "uses labels that are cheap but noisy, such as those from rules."
    ),
    "rlhf": tr_noop(
        "Reinforcement learning from human feedback trains a reward model on people's choices between answers. The "
        "language model is then updated to earn more reward, while a KL penalty keeps it near where it began."
    ),
}
