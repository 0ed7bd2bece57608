import random
import subprocess
import sys
from collections import OrderedDict

import pytest

import prefixlab
from prefixlab.steps import EditSystem, Rewind, Set, Turn
from prefixlab.testing import assert_conforms

QWEN = "Qwen/Qwen2.5-72B-Instruct"
# 1 GB holds 1e9 / 327,680 = 3,051 tokens, or 190 blocks.
POOL_BLOCKS = 190


def play(*steps, system=100, **settings):
    return prefixlab.run(
        prefixlab.Session(model=QWEN, prefix=prefixlab.Prefix(system=system), settings=settings, steps=steps)
    )


def test_conformance():
    assert_conforms("vllm")


def test_kv_state_follows_from_the_shape_and_there_are_no_dollars(tmp_path):
    report = prefixlab.run(prefixlab.example(), model=QWEN).to_json()
    last = report["requests"][-1]
    assert (last["meter"]["per_token"], last["meter"]["amount"]) == (327_680, 327_680 * 99_500)
    assert (last["input_usd"], report["totals"]["input_usd"]) == (None, None)
    prefixlab.save(prefixlab.example(), tmp_path / "example.toml")
    words = [sys.executable, "-m", "prefixlab", "run", tmp_path / "example.toml", "--model", QWEN]
    assert "32.6 GB" in subprocess.run(words, capture_output=True, text=True).stdout


@pytest.mark.parametrize(("reply", "read"), [(17, 112), (18, 128)])
def test_only_full_blocks_are_cached_output_included(reply, read):
    assert play(Turn(user=10, reply=reply), Turn(user=5)).turn(2).read == read


@pytest.mark.parametrize(("at", "read"), [(47, 32), (48, 48)])
def test_a_change_loses_its_block_and_all_after_it(at, read):
    assert play(Turn(user=500), EditSystem(at=at), Turn(user=5)).turn(2).read == read


@pytest.mark.parametrize("setting", ["cache_salt", "lora"])
def test_extras_are_part_of_the_key(setting):
    assert play(Turn(user=500), Set(settings={setting: "other"}), Turn(user=5)).turn(2).read == 0


def test_blocks_are_shared_within_a_batch_and_never_expire():
    pause = prefixlab.steps.Pause(duration=prefixlab.Duration.parse("300d"))
    report = play(Turn(user=20, parallel=True, repeat=2), pause, Turn(user=20))
    assert [row.read for row in report.requests] == [0, 96, 96]


def test_the_tail_is_evicted_first():
    row = play(
        Turn(user=1600), Rewind(turn=0), Turn(user=1600), Rewind(turn=1), Turn(user=1), system=0, pool_gb=1
    ).turn(3)
    assert (row.read, row.cause) == ((POOL_BLOCKS - 100) * 16, "evicted")


def test_a_prompt_larger_than_the_pool_is_rejected():
    assert [play(Turn(user=size), system=0, pool_gb=1).turn(1).status for size in (3040, 3041)] == [
        "ok",
        "rejected",
    ]


def chained_hashes(tokens):
    keys = [None]
    for start in range(0, len(tokens) - 15, 16):
        keys.append(hash((keys[-1], *tokens[start : start + 16])))
    return keys[1:]


@pytest.mark.parametrize("seed", range(20))
def test_runs_give_the_same_hits_as_hashing_every_block(seed):
    chance = random.Random(seed)
    ends, steps, reads = [[(0, token) for token in range(100)]], [], []
    pool = OrderedDict()
    for turn in range(1, 40):
        back = chance.choice([number for number, end in enumerate(ends) if len(end) < 2000])
        user, reply = chance.randint(1, 600), chance.randint(1, 300)
        steps += [Rewind(turn=back), Turn(user=user, reply=reply)]
        ends.append(ends[back] + [(turn, token) for token in range(user + reply)])
        prompt = chained_hashes(ends[-1][:-reply])
        reads.append(16 * next((index for index, key in enumerate(prompt) if key not in pool), len(prompt)))
        keys = chained_hashes(ends[-1])
        for key in reversed(keys):
            pool[key] = pool.pop(key, None)
        while len(pool) > POOL_BLOCKS - bool(len(ends[-1]) % 16):
            pool.popitem(last=False)
    assert [row.read for row in play(*steps, pool_gb=1).requests] == reads
