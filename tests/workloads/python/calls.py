"""Truth: `work` is called 10 times by `light` and 30 times by `heavy`. `even` and `odd` recurse."""

import json


def work():
    return json.dumps(list(range(1000)))


def light():
    for _ in range(10):
        work()


def heavy():
    for _ in range(30):
        work()


def even(number):
    return number == 0 or odd(number - 1)


def odd(number):
    return number != 0 and even(number - 1)


light()
heavy()
even(100)
