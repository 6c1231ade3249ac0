"""Seeded shop traffic with known truth, for the demo, tests and benchmarks."""

from twyman.simulate.design import Experiment, Shop, Treatment
from twyman.simulate.shop import simulate_shop
from twyman.simulate.stories import STORIES, simulate_story
from twyman.simulate.traffic import Traffic, concatenate

__all__ = [
    "STORIES",
    "Experiment",
    "Shop",
    "Traffic",
    "Treatment",
    "concatenate",
    "simulate_shop",
    "simulate_story",
]
