from hypothesis import given
from hypothesis import strategies as st

from yett.device.messages import Message

WORD = st.integers(0, 2**32 - 1)
MESSAGES = st.builds(
    Message,
    WORD,
    WORD,
    st.integers(0, 2**16 - 1),
    st.binary(max_size=200).map(lambda data: data[: len(data) // 4 * 4]),
)


@given(MESSAGES, st.binary(max_size=40))
def test_a_message_is_found_whatever_precedes_it(message, stale):
    assert Message.decode(stale + message.encode()) == message


@given(MESSAGES, st.data())
def test_a_changed_or_cut_message_is_not_accepted(message, data):
    encoded = bytearray(message.encode())
    place = data.draw(st.integers(0, len(encoded) - 1))
    assert Message.decode(bytes(encoded[place + 1 :])) is None
    encoded[place] ^= data.draw(st.integers(1, 255))
    assert Message.decode(bytes(encoded)) is None
