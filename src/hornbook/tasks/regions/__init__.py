"""Finding objects with the R-CNN family: what these detectors need beyond `tasks.detection`."""
