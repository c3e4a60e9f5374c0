import logging

from stslib import _progress


def test_starting_up_is_no_part_of_the_pace(monkeypatch, caplog):
    clock = iter([0, 100, 100, 110, 110, 125, 125])
    monkeypatch.setattr(_progress, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    monkeypatch.setattr(_progress, "log", logging.getLogger("progress"))
    with caplog.at_level(logging.INFO, "progress"):
        progress = _progress.Progress(total=100, bar=False)
        progress.advance(1, 1_000)
        progress.advance(9, 9_000)
        progress.begin("writing the outputs")
    assert caplog.messages == [
        "1,000 rows",
        "10,000 rows, 900 a second, 0:01:40 left",
        "Still writing the outputs, 0:02:05 into the job.",
    ]
