import random

import pytest

from tests.system.fuzz.parsers import PARSERS, survives

SPLICES = [
    *(each.encode() for each in "\0\r\n\t\\\"'{}[]<>$%&|,;-+@\ufeff\u2028\u0663\u00b2"),
    *(b"null", b"true", b"-1", b"1e999", b"9" * 5000, b"\\ud800", b"\xff", b"[" * 3000),
]


def mutated(chance, data):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 1, 1, 5, 40])
        new = chance.choice([b"", data[start:end] * 3, chance.choice(SPLICES)])
        data = data[:start] + new + data[end:]
    return data


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_or_refused_and_never_crashes(name):
    samples = [sample.encode() for sample in PARSERS[name][1]]
    assert all(survives(name, sample) for sample in samples)
    chance = random.Random(name)
    for _ in range(200):
        survives(name, mutated(chance, chance.choice(samples)))
