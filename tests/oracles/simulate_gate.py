"""Runs prof-diff's gate on simulated benchmarks, and prints what it did in percent of the trials.

A run has 60 functions and about 10,000 samples. The machine and each function vary by 4% from
run to run, and sampling adds its own error. The function `victim` holds 7%.

usage: simulate_gate.py TRIALS RUNS GROWTH_PERCENT
"""

import json
import random
import subprocess
import sys

SAMPLES = 10_000
NOISE = 0.04
VICTIM_SHARE = 0.07

weights = {f"function{rank}": 1 / (rank + 5) for rank in range(59)}
SHARES = {name: w * (1 - VICTIM_SHARE) / sum(weights.values()) for name, w in weights.items()}
SHARES["victim"] = VICTIM_SHARE


def write_run(path, generator, growth):
    machine = generator.lognormvariate(0, NOISE)
    with open(path, "w", encoding="ascii") as file:
        for index, (name, share) in enumerate(SHARES.items()):
            mean = SAMPLES * share * machine * generator.lognormvariate(0, NOISE)
            mean *= 1 + growth / 100 if name == "victim" else 1
            # The smallest mean is near 60, where a Poisson count is close to normal.
            count = round(generator.gauss(mean, mean**0.5))
            print(f"main;module{index % 6};{name} {count}", file=file)
    return path


def holds_truth(row, growth):
    truth = growth if row["name"] == "victim" else 0
    high = row["high_percent"]
    return row["low_percent"] <= truth and (high is None or truth <= high)


def main(trials, runs, growth):
    generator = random.Random(1)
    failed = blamed = covered = 0
    for _ in range(trials):
        base = [write_run(f"base-{run}", generator, 0) for run in range(runs)]
        new = [write_run(f"new-{run}", generator, growth) for run in range(runs)]
        command = ["prof-diff", "-q", "-f", "json", "--fail-above", "10%", *base, "--vs", *new]
        result = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        rows = json.loads(result.stdout)["functions"]
        failed += result.returncode == 1
        blamed += rows[0]["regression"] and rows[0]["name"] == "victim"
        covered += all(holds_truth(row, growth) for row in rows if row["cost"] == "self")
    for label, count in [("failed", failed), ("blamed", blamed), ("covered", covered)]:
        print(label, 100 * count / trials)


main(*map(int, sys.argv[1:]))
