import random

import pytest

import prefixlab
from driving import in_event_loop, running
from logs import edited_example, transcript, usage, write_log

KEYS = [
    *"eeettaarrdduuUwngmpbxficvRTsSllPXAEO[]?01259-k",
    *["enter"] * 10,
    *["escape"] * 6,
    *["down"] * 8,
    *["up", "left", "right", "tab", "home", "end", "pagedown", "backspace", "ctrl+n", "o"],
]
SIZES = [(40, 12), (80, 24), (61, 17), (140, 40)]


async def use_at_random(seed, actions, keys=KEYS, **options):
    chance = random.Random(seed)
    async with running(**options) as user:
        for _ in range(actions):
            roll = chance.random()
            if roll < 0.03:
                await user.pilot.resize_terminal(*chance.choice(SIZES))
            elif roll < 0.1:
                await user.pilot.click(
                    offset=(chance.randrange(40), chance.randrange(11)), times=chance.choice([1, 2])
                )
            else:
                await user.pilot.press(chance.choice(keys))
        await user.press("escape escape escape")
        assert user.app.main.shown.finish().simulation.totals == prefixlab.run(user.session).totals


@pytest.mark.parametrize("seed", range(2))
@in_event_loop
async def test_random_keys_clicks_and_resizes_leave_a_true_bill(seed):
    await use_at_random(seed, 60)


async def use_traffic_at_random(seed, actions):
    write_log(edited_example(turns=12), "logs/a.jsonl")
    write_log(transcript((0, usage(0, 9000)), (999, usage(4000, 6500))), "logs/b.jsonl")
    await use_at_random(seed, actions, [*KEYS, *"OOOOwwx", *["enter"] * 10], traffic="logs")


@in_event_loop
async def test_the_same_on_recorded_traffic():
    await use_traffic_at_random(0, 60)
