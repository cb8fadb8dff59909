import random

import pytest

from tremaux.errors import InputError
from tremaux.puzzles import exercises
from tremaux.puzzles.exercises import dice_race, direct_ride, retraced_segments


def test_dice_race():
    # The die shows 5, 1; 5, 1; 5, 6.
    assert dice_race(1, ["ht", "ht", "hh"], 8) == [2, 3]
    assert dice_race(3, ["h", "h", "t", "t"], 14) == [4]  # 6, 5, 1, 2
    assert dice_race(6, ["TH"], 6) == [0, 1]  # 2, 6
    assert dice_race(6, [], 1) == []


@pytest.mark.parametrize(
    ("top", "rounds", "cause"),
    [(7, [], "1 to 6"), (1, ["hx"], "'x'"), (1, ["ht", "h"], "round 2"), (1, "ht", "a list")],
)
def test_dice_race_refuses(top, rounds, cause):
    with pytest.raises(InputError, match=cause):
        dice_race(top, rounds, 5)


def test_direct_ride_against_every_pair_of_visits():
    rng = random.Random(0)
    for _ in range(300):
        lines = [rng.choices(range(7), k=rng.randrange(9)) for _ in range(rng.randrange(4))]
        start, end = rng.choices(range(7), k=2)
        rides = [
            abs(i - j)
            for line in lines
            for i, here in enumerate(line)
            for j, there in enumerate(line)
            if (here, there) == (start, end)
        ]
        assert direct_ride(lines, start, end) == min(rides, default=None)


@pytest.mark.parametrize("long_route", [0, 100])
def test_retraced_segments_against_a_list_of_segments(long_route, monkeypatch):
    monkeypatch.setattr(exercises, "LONG_ROUTE", long_route)
    rng = random.Random(0)
    for _ in range(300):
        route, here, walked = "".join(rng.choices("NESW", k=rng.randrange(40))), 0, []
        for heading in route:
            there = here + 1j ** "ENWS".index(heading)
            walked.append(frozenset((here, there)))
            here = there
        assert retraced_segments(route) == len({s for s in walked if walked.count(s) > 1})
        assert retraced_segments(route, repeats=True) == len(walked) - len(set(walked))


def test_commands(run, tmp_path):
    assert run("exercise", "dice-race", "--top", 1, "--limit", 8, "ht", "ht", "hh").out == "2 3\n"
    assert run("exercise", "retraced-segments", "nsne", "--repeats").out == "2\n"
    assert "step 2" in run("exercise", "retraced-segments", "NX").err
    lines = tmp_path / "lines.csv"
    lines.write_bytes(b'Zoo;Park;"Old Town";;\r\n\r\nOld Town;Dock\r\n')
    ride = "exercise", "direct-ride", "--from", "zoo", "--file", lines, "--to"
    assert run(*ride, "Old Town", "--json").out == '{"stops": 2}\n'
    assert run(*ride, "Dock").status == 1
    lines.write_text('Zoo,"Park, North",Dock\nZoo "Old Town" Pier')
    assert run(*ride, "Dock").out == run(*ride, "Pier").out == "2\n"
