"""Stimuli for vision experiments, and what the model predicts for them."""
