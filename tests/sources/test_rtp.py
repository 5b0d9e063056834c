"""The RTP and transport-stream readers, packet by packet."""

import struct
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from clickbait.sources.video import rtp
from clickbait.sources.video.transport import TransportStream


def packet(sequence, payload=b"\x41x", timestamp=0, last=False, at=0.0):
    return rtp.parse(struct.pack(">BBHII", 0x80, 96 | last << 7, sequence & 0xFFFF, timestamp, 7) + payload, at)


def test_overtaken_and_repeated_packets_are_no_loss_even_where_the_numbers_wrap():
    ordered = rtp.in_order(packet(number) for number in (65534, 0, 65535, 65535, 2, 1))
    assert [(each.sequence, gap) for each, gap in ordered] == [(n, False) for n in (65534, 65535, 0, 1, 2)]


def test_a_packet_that_stays_away_is_a_loss():
    ordered = rtp.in_order([packet(1), packet(3, at=0.01), packet(4, at=0.1), packet(2, at=0.11)])
    assert [(each.sequence, gap) for each, gap in ordered] == [(1, False), (3, True), (4, False)]


def test_fragments_and_aggregates_become_one_picture():
    payloads = [b"\x78\x00\x02\x67S\x00\x02\x68P", b"\x7c\x85ab", b"\x7c\x05cd", b"\x7c\x45ef"]
    packets = [packet(number, payload, last=number == 3) for number, payload in enumerate(payloads)]
    start = b"\0\0\0\1"
    picture = start + b"\x67S" + start + b"\x68P" + start + b"\x65abcdef"
    assert list(rtp.access_units(rtp.in_order(packets))) == [(picture, False, True, 0.0)]


def test_losing_a_pictures_last_packet_spoils_it_and_the_next():
    packets = [
        (packet(0), False),
        (packet(2, timestamp=1, last=True), True),
        (packet(3, timestamp=2, last=True), False),
    ]
    assert [unit.lossy for unit in rtp.access_units(packets)] == [True, True, False]


def test_contributors_extensions_and_padding_are_stripped():
    header = struct.pack(">BBHII", 0xB1, 96, 1, 2, 3) + b"csrc" + b"\xbe\xde\x00\x01" + b"extn"
    assert rtp.parse(header + b"video" + b"\0\0\3", 0).payload == b"video"


@given(st.lists(st.tuples(st.integers(0x80, 0xBF), st.binary(min_size=11, max_size=40)), max_size=30))
def test_any_bytes_are_survived(datagrams):
    packets = list(filter(None, (rtp.parse(bytes([first]) + rest, 0) for first, rest in datagrams)))
    assert len(list(rtp.access_units((each, False) for each in packets))) <= len(packets)
    assert len(list(rtp.in_order(packets))) <= len(packets)


@given(st.lists(st.binary(min_size=1, max_size=400), max_size=8))
def test_a_transport_stream_passes_on_whole_packets_alone(chunks):
    stream = TransportStream((b"G" + chunk * 20, False) for chunk in chunks)
    data = b"".join(iter(lambda: stream.read(100), b""))
    assert data[::188] * 188 == b"G" * len(data)


def test_an_outage_that_the_counter_misses_shows_in_the_timestamps():
    stream = TransportStream(iter([]))
    pictures = [SimpleNamespace(pos=0, dts=dts, time_base=0.001) for dts in (0, 33, 66, 133, 166, 900, 933)]
    assert [stream.is_lossy(each) for each in pictures] == [False] * 5 + [True, False]
