"""Pose estimation: where each person's joints are."""
