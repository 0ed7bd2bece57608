import pytest

from driving import in_event_loop, running
from prefixlab.testing.matcher import TextFile

SCREENS = {
    "start": "",
    "menu": "e",
    "edited": "e enter",
    "resent": "e enter down down",
    "trim": "e =trim",
    "details": "e enter down down i",
    "chart": "e enter v",
    "compare": "e enter c",
    "turn-form": "t",
    "lessons": "l",
    "lesson": "l down down enter 3 right",
    "help": "question_mark",
}


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("screen", SCREENS)
@in_event_loop
async def test_screen(screen, size, snapshot):
    async with running(size=size) as user:
        await user.press(SCREENS[screen])
        assert user.text == snapshot(extension_class=TextFile)
