"""The one image pipeline: find the pictures, decode each once, and augment whole batches.

Only `augment` needs torch.
"""
