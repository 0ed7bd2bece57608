from pathlib import Path

import pytest

import prefixlab
from driving import in_event_loop, running
from logs import edited_example, example, transcript, usage, write_log


def write_logs():
    write_log(edited_example(), "logs/agent.jsonl")
    write_log(example(turns=3, name="other"), "logs/healthy.jsonl")
    write_log(
        transcript((0, usage(0, 9000)), (9, usage(9000, 900)), (999, usage(4000, 6500))), "logs/code.jsonl"
    )


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("summary", ""),
        ("bars", "enter"),
        ("difference", "enter enter"),
        ("fixed", "enter w"),
        ("transcript", "down enter"),
    ],
)
@in_event_loop
async def test_screen(name, keys, snapshot):
    write_logs()
    async with running(traffic="logs") as user:
        await user.press(keys)
        assert user.text == snapshot


@in_event_loop
async def test_from_a_miss_to_its_fix_and_a_saved_session_without_text():
    write_logs()
    async with running(traffic="logs") as user:
        await user.press("enter enter w")
        assert "input $0.7046" in user.text
        await user.press("u")
        assert "input $0.9662, recorded $0.9662 (+0.0%)" in user.text
        await user.press("U s =mine enter")
    assert f"{prefixlab.run('mine.toml').totals.input_usd:.4f}" == "0.7046"
    assert "careful" not in Path("mine.toml").read_text(encoding="utf-8")


@in_event_loop
async def test_a_log_opened_in_the_app_asks_before_it_replaces_unsaved_work():
    write_logs()
    async with running() as user:
        await user.press("e enter o =logs/agent.jsonl enter enter x")
        assert "Unsaved changes" in user.text
        await user.press("d")
        assert "You are careful." in user.session.prefix.system[0].text
        await user.press("O")
        assert "20 requests in 1 conversation" in user.text


@in_event_loop
async def test_a_log_with_no_request_opens():
    write_log([{"url": "https://host/v1/models", "request": None}])
    async with running(traffic="log.jsonl") as user:
        await user.press("down enter up end i escape")
        assert "0 requests" in user.text


@pytest.mark.parametrize("keys", ["A enter", "enter A enter"])
@in_event_loop
async def test_one_key_advises_on_the_traffic_or_on_one_conversation(keys):
    write_log(example(pause=1200, counts={11: (0, 59_000)}))
    async with running(traffic="log.jsonl") as user:
        await user.press(keys)
        assert "input $0.7482" in user.text
        await user.press("u")
        assert "input $0.9662" in user.text


@in_event_loop
async def test_a_crash_shows_none_of_the_prompts_text(monkeypatch, capsys):
    def crash(audit, conversation):
        text = audit.sent[conversation.calls[0]].request.head.system[0].text
        raise ZeroDivisionError(len(text))

    async def open_the_bars():
        async with running(traffic=write_log(example(turns=2))) as user:
            await user.press("enter")

    monkeypatch.setattr("prefixlab.tui.recording.recorded_rows", crash)
    with pytest.raises(ZeroDivisionError):
        await open_the_bars()
    shown = capsys.readouterr().err
    assert ("ZeroDivisionError" in shown, "careful" in shown) == (True, False)
