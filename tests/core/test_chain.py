from hypothesis import given
from hypothesis import strategies as st

from prefixlab.core.blocks import Block
from prefixlab.core.chain import EMPTY, SLOTS, VISIBLE


def chain_of(blocks):
    chain = EMPTY
    for block in blocks:
        chain = chain.append(block)
    return chain


BLOCKS = st.builds(
    lambda tokens, digest: Block("user", tokens, digest, digest), st.integers(1, 9), st.integers(1, 3)
)


@given(
    st.lists(BLOCKS, max_size=70),
    st.dictionaries(st.integers(0, 69), st.none() | BLOCKS),
    st.integers(0, 70),
    st.lists(BLOCKS),
)
def test_an_edited_and_cut_chain_equals_one_built_from_what_is_left(blocks, edits, cut, more):
    changes = {slot: new or blocks[slot].removed() for slot, new in edits.items() if slot < len(blocks)}
    chain = chain_of(blocks).replaced(changes).through(SLOTS, cut)
    for block in more:
        chain = chain.append(block)
    slots = [changes.get(slot, block) for slot, block in enumerate(blocks)][:cut] + more
    left = [block for block in slots if block.visible]
    assert [block for _, block in chain.blocks()] == slots
    assert [chain.block_at(token) for token in range(chain.tokens)] == [
        b for b in left for _ in range(b.tokens)
    ]
    expected = [
        (n, chain_of(left[:n]).digest, sum(b.tokens for b in left[:n]), left[n - 1])
        for n in range(len(left), 0, -1)
    ]
    assert list(chain.prefixes(0, 0, 0)) == expected
    assert [chain.through(VISIBLE, n).digest for n, *_ in expected] == [digest for _, digest, *_ in expected]


@given(
    st.lists(BLOCKS, max_size=40),
    st.sets(st.integers(0, 39)),
    st.integers(0, 40),
    st.lists(BLOCKS, max_size=9),
)
def test_where_two_chains_part(blocks, gone, cut, more):
    blocks = [Block("user", block.digest, block.digest, 0) for block in blocks]
    more = [Block("user", block.digest, block.digest, 0) for block in more]
    first = [block for slot, block in enumerate(blocks) if slot not in gone]
    second = first[:cut] + more
    holed = chain_of(blocks).replaced({slot: blocks[slot].removed() for slot in gone if slot < len(blocks)})
    same = 0
    while same < min(len(first), len(second)) and first[same].digest == second[same].digest:
        same += 1
    rest = ([*first, None][same], [*second, None][same]) if same < len(first) else (None, None)
    assert holed.parting(chain_of(second)) == (sum(block.tokens for block in first[:same]), *rest)


@given(st.lists(BLOCKS, max_size=6), st.lists(BLOCKS, max_size=6))
def test_digests_are_equal_only_for_the_same_blocks_in_the_same_order(first, second):
    same = [block.digest for block in first] == [block.digest for block in second]
    assert (chain_of(first).digest == chain_of(second).digest) == same
