"""The detectors that first propose regions and then judge each one: from R-CNN to Mask R-CNN."""
