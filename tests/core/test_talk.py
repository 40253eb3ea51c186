import pytest

from arena.core.errors import IllegalMove
from arena.core.talk import Talk, read_message


def test_private_talk_leaves_no_trace_for_others():
    with_whisper, without = Talk(5), Talk(5)
    for talk in (with_whisper, without):
        talk.say(0, "hello")
        if talk is with_whisper:
            talk.say(1, "psst", to=[2])
        talk.say(3, "goodbye")
    assert with_whisper.heard_by(0) == without.heard_by(0)
    for seat in (1, 2):
        assert [m["text"] for m in with_whisper.heard_by(seat)] == ["hello", "psst", "goodbye"]


def test_only_the_latest_messages_are_kept_and_silence_is_not_one():
    talk = Talk(2)
    for text, to in (("a", None), ("b", [1]), ("c", None), ("", None)):
        talk.say(0, text, to)
    assert [m["text"] for m in talk.heard_by(1)] == ["b", "c"]


def test_words_past_the_limit_are_cut_and_an_apostrophe_splits_a_word():
    assert read_message("I'll pay 40, not 50.", max_words=4) == "I'll pay 40"
    assert read_message("I'll pay 40!", max_words=4) == "I'll pay 40!"


def test_a_message_has_a_stated_length():
    with pytest.raises(IllegalMove, match="2000"):
        read_message("x" * 2001)


def test_words_said_aloud_do_not_tell_who_heard_them():
    talk = Talk(5)
    talk.say_aloud(0, "this way", [1, 2])
    talk.say_aloud(3, "", [1])
    heard = [talk.heard_by(seat) for seat in range(4)]
    assert heard == [[{"seat": 0, "text": "this way"}]] * 3 + [[]]
