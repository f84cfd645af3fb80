"""The benchmark of real servers in real time. `run` says how to use it."""

import argparse

import rig
import score
from lives import CHOSEN, draw


def main() -> None:
    parser = argparse.ArgumentParser(prog="run")
    parser.add_argument("action", choices=["measure", "score"])
    parser.add_argument("--seed", type=int)
    parser.add_argument("--stretch", type=float, default=1)
    args = parser.parse_args()
    lives = [life.stretched(args.stretch) for life in (CHOSEN if args.seed is None else draw(args.seed))]
    folder = rig.HERE.parents[1] / "target/lives"
    if args.action == "measure":
        folder.mkdir(parents=True, exist_ok=True)
        rig.measure(lives, folder)
    score.report(lives, folder)


main()
