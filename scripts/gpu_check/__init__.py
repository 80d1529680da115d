"""The part of scripts/gpu-check that comes after the build."""
