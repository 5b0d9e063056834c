import asyncio
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import inspect, msgpack
from websockets.sync.server import serve

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.onboard.address import dial, parse_address
from clickbait.onboard.link import LINK_ERRORS
from clickbait.records import Tag
from tests.processes import TOKEN

numbers = st.none() | st.floats(allow_nan=False)
tags = st.builds(Tag, st.text(), st.text(), st.sampled_from(["target", "not"]), numbers, numbers)
orders = st.builds(protocol.Teach, st.text(), tags) | st.builds(protocol.LoadTargets, st.text(), st.binary())
FINGERPRINT = "ab" * 32


def any_of(kind):
    """Every value of a type in the protocol, so that a new message or field is covered by itself."""
    if isinstance(kind, inspect.StructType):
        return st.builds(kind.cls, **{field.name: any_of(field.type) for field in kind.fields})
    if isinstance(kind, inspect.UnionType):
        return st.one_of(*map(any_of, kind.types))
    if isinstance(kind, inspect.ListType):
        return st.lists(any_of(kind.item_type), max_size=2)
    if isinstance(kind, inspect.TupleType):
        return st.tuples(*map(any_of, kind.item_types))
    if isinstance(kind, inspect.LiteralType):
        return st.sampled_from(kind.values)
    return {
        inspect.NoneType: st.none(),
        inspect.BoolType: st.booleans(),
        inspect.IntType: st.integers(-(2**63), 2**63 - 1),
        inspect.FloatType: st.floats(allow_nan=False),
        inspect.StrType: st.text(max_size=8),
        inspect.BytesType: st.binary(max_size=8),
    }[type(kind)]


def with_decoder(union, decode):
    return st.tuples(any_of(inspect.type_info(union)), st.just(decode))


messages = with_decoder(protocol.FromStation, protocol.decode_from_station) | with_decoder(
    protocol.FromAircraft, protocol.decode_from_aircraft
)


@settings(max_examples=150)
@given(messages)
def test_every_message_arrives_as_it_was_sent_even_from_a_release_that_adds_a_field(sent):
    message, decode = sent
    later = {**msgpack.decode(protocol.encode(message)), "added_later": [1, {"a": None}]}
    assert decode(protocol.encode(message)) == decode(msgpack.encode(later)) == message


@given(st.lists(orders, min_size=1, max_size=protocol.LANES), st.integers(1, 40), st.randoms())
def test_messages_survive_being_cut_into_pieces_and_interleaved(sent, piece_bytes, random):
    lanes = [list(protocol.split(protocol.encode(order), lane, piece_bytes)) for lane, order in enumerate(sent)]
    assembler, received = protocol.Assembler(), {}
    while any(lanes):
        piece = protocol.decode_from_station(protocol.encode(random.choice([each for each in lanes if each]).pop(0)))
        whole = assembler.add(piece)
        if whole is not None:
            received[piece.lane] = protocol.decode_from_station(whole)
    assert received == dict(enumerate(sent))


@settings(max_examples=150)
@given(messages, st.integers(0), st.binary(max_size=4), st.integers(0, 4))
def test_garbled_bytes_give_a_message_or_a_clear_error(sent, at, inserted, removed):
    data, decode = protocol.encode(sent[0]), sent[1]
    at %= len(data)
    try:
        assert isinstance(decode(data[:at] + inserted + data[at + removed :]), protocol.Message)
    except ClickbaitError as error:
        assert str(error).startswith("malformed message")


def test_pieces_cannot_add_up_to_more_than_the_limit(monkeypatch):
    monkeypatch.setattr(protocol, "MAX_MESSAGE_BYTES", 100)
    monkeypatch.setattr(protocol, "_OTHER_LANES_BYTES", 20)
    assembler = protocol.Assembler()
    assembler.add(protocol.Piece(0, bytes(100), False))
    assembler.add(protocol.Piece(1, bytes(20), False))
    for lane in range(3):
        with pytest.raises(ClickbaitError, match="oversized message"):
            assembler.add(protocol.Piece(lane, b"1", True))


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("ws://127.0.0.1:8750", ("ws://127.0.0.1:8750", "from-the-environment", None)),
        (" WS://LocalHost:8750/ \n", ("ws://localhost:8750", "from-the-environment", None)),
        ("http://[::1]:8750/#token=a%26b+c", ("ws://[::1]:8750", "a&b+c", None)),
        (f"wss://base.test:1#sha256={FINGERPRINT}&token=t", ("wss://base.test:1", "t", FINGERPRINT)),
        (f"wss://base.test#token=t&sha256={':'.join(['AB'] * 32)}", ("wss://base.test:443", "t", FINGERPRINT)),
    ],
)
def test_links_are_read_as_people_paste_them(link, expected):
    address = parse_address(link, "from-the-environment")
    assert (str(address), address.token, address.fingerprint) == expected
    assert "token" not in repr(address)


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("127.0.0.1:8750#token=secret", "must be the pairing link"),
        ("ws://127.0.0.1:99999#token=secret", "must be the pairing link"),
        ("ws://pilot:secret@127.0.0.1", "must be the pairing link"),
        ("wss://a..test#token=secret", "must be the pairing link"),
        ("ws://base.test:8750#token=secret", "unencrypted"),
        ("ws://127.0.0.1.base.test:8750#token=secret", "unencrypted"),
        ("wss://base.test#sha256=abcd&token=secret", "garbled"),
        ("wss://base.test#sha256=&token=secret", "garbled"),
        (f"ws://127.0.0.1#sha256={FINGERPRINT}&token=secret", "garbled"),
        (f"wss://base.test#sha256={FINGERPRINT}", "in quotes"),
        ("ws://127.0.0.1#token=secret%0Aline", "one line"),
    ],
)
def test_a_wrong_link_is_refused_without_being_repeated(link, cause):
    with pytest.raises(ClickbaitError, match=cause) as refusal:
        parse_address(link)
    assert "secret" not in str(refusal.value)


def test_a_pilot_may_choose_an_unencrypted_link():
    assert not parse_address("ws://base.test:8750", "token", allow_unencrypted=True).encrypted


def test_a_redirect_does_not_take_the_token_elsewhere(station):
    def redirect(connection, _):
        response = connection.respond(307, "")
        response.headers["Location"] = f"{station.url}/link"
        return response

    with serve(None, "127.0.0.1", 0, process_request=redirect) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = parse_address(f"ws://127.0.0.1:{server.socket.getsockname()[1]}", TOKEN)
        with pytest.raises(LINK_ERRORS):
            asyncio.run(dial(address, 60))
    assert station.requests == 0
