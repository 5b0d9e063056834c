import cv2
import numpy as np
import pytest

from clickbait.errors import ClickbaitError
from clickbait.evaluation.otb.domains import find_domains
from clickbait.evaluation.otb.sequences import find_sequences
from clickbait.records import Box
from tests.sources.simulated import write_video
from tests.tracking.scenes import scene

JPEG = cv2.imencode(".jpg", np.zeros((8, 8, 3), np.uint8))[1].tobytes()


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def put_images(folder, numbers, name="{:04}.jpg"):
    for number in numbers:
        put(folder / name.format(number), JPEG)


def spans(sequences):
    return {each.name: (int(each.pictures[0].stem), int(each.pictures[-1].stem)) for each in sequences}


def test_otb_and_its_peculiar_sequences(tmp_path):
    put_images(tmp_path / "David/img", range(1, 771))
    put(tmp_path / "David/groundtruth_rect.txt", "1,2,3,4\n" * 471)
    put_images(tmp_path / "Football1/img", range(1, 82))
    put(tmp_path / "Football1/groundtruth_rect.txt", "1 2 3 4\n" * 74)
    put_images(tmp_path / "BlurCar1/img", [247, 248])
    put(tmp_path / "BlurCar1/groundtruth_rect.txt", "1\t2\t3\t4\r\n" * 2)
    for name, first in [("Jogging", "1,2,3,4\n"), ("Human4", "")]:
        put_images(tmp_path / name / "img", [1])
        put(tmp_path / name / "groundtruth_rect.1.txt", first)
        put(tmp_path / name / "groundtruth_rect.2.txt", "5,6,7,8\n")
    put(tmp_path / "__MACOSX/David/groundtruth_rect.txt", b"\0\5")

    sequences = find_sequences([tmp_path])

    assert spans(sequences) == {
        "BlurCar1": (247, 248),
        "David": (300, 770),
        "Football1": (1, 74),
        "Human4": (1, 1),
        "Jogging.1": (1, 1),
        "Jogging.2": (1, 1),
    }
    assert sequences[3].truth == sequences[5].truth == [Box.from_corner(5, 6, 7, 8)]
    assert set(sequences[4].groups) == {"TB-100", "CVPR13", "OCC", "DEF", "OPR"}


def test_the_subsets_have_their_published_sizes(tmp_path):
    from got10k.datasets import OTB

    for name in OTB._OTB__tb100_seqs:
        put_images(tmp_path / name / "img", [1])
        for suffix in (".1", ".2") if name in ("Jogging", "Skating2") else ("",):
            put(tmp_path / name / f"groundtruth_rect{suffix}.txt", "1,2,3,4")
    sequences = find_sequences([tmp_path])
    for subset, version, size in [("TB-100", "tb100", 100), ("TB-50", "tb50", 50), ("CVPR13", 2013, 51)]:
        names = {each.name for each in sequences if subset in each.groups}
        assert names == set(OTB(str(tmp_path), version, download=False).seq_names)
        assert len(names) == size


@pytest.mark.parametrize(("version", "start"), [("UAV123", 415), ("UAV123_10fps", 139)])
def test_uav123_sequences_are_ranges_of_shared_folders(tmp_path, version, start):
    root = tmp_path / "unpacked" / version
    put_images(root / "data_seq" / version / "car16", range(1, start + 3), "{:06}.jpg")
    put(root / "anno" / version / "car16_1.txt", "1,2,3,4\nNaN,NaN,NaN,NaN\n")
    put(root / "anno" / version / "car16_2.txt", "1,2,3,4\n" * 3)
    put(root / "anno" / version / "att/car16_1.txt", "1,0,0,0,1,0,0,0,0,0,0,1")
    put(root / "anno/UAV20L/car16.txt", "1,2,3,4\n" * 5)

    sequences = find_sequences([tmp_path])

    assert spans(sequences) == {"car16_1": (1, 2), "car16_2": (start, start + 2)}
    assert (sequences[0].truth[1], sequences[0].groups) == (None, ("SV", "FOC", "SOB"))
    if version == "UAV123":
        assert spans(find_sequences([root / "anno/UAV20L"])) == {"car16": (1, 5)}


def test_bad_folders_are_explained(tmp_path):
    with pytest.raises(ClickbaitError, match="holds no sequences"):
        find_sequences([tmp_path])
    write_video(tmp_path / "hike.mp4", [scene(step)[0] for step in range(3)])
    with pytest.raises(ClickbaitError, match=r"expected hike\.txt"):
        find_sequences([tmp_path])
    put(tmp_path / "hike.txt", "1,2,3,4\n" * 2)
    with pytest.raises(ClickbaitError, match=r"hike\.txt, line 2: rows are missing"):
        find_sequences([tmp_path])


def test_domains_come_from_vot_imagenet_vid_and_videos(tmp_path):
    put_images(tmp_path / "vot2015/ball", [1, 2], "{:08}.jpg")
    put_images(tmp_path / "vot2018/ball/color", [1, 2], "{:08}.jpg")
    for year in ("vot2015", "vot2018"):
        put(tmp_path / year / "ball/groundtruth.txt", "5,0,10,4,5,8,0,4\n" * 2)
    snippet = "VID/train/ILSVRC2015_VID_train_0000/ILSVRC2015_train_00000000"
    put_images(tmp_path / "vid/ILSVRC2015/Data" / snippet, range(3), "{:06}.JPEG")
    edges = "<xmax>{}</xmax><xmin>2</xmin><ymax>6</ymax><ymin>3</ymin>"
    for frame, tracks in enumerate([[0, 1], [], [1]]):
        objects = (f"<object><trackid>{n}</trackid><bndbox>{edges.format(4 + n)}</bndbox></object>" for n in tracks)
        xml = f"<annotation>{''.join(objects)}</annotation>"
        put(tmp_path / "vid/ILSVRC2015/Annotations" / snippet / f"{frame:06}.xml", xml)
    write_video(tmp_path / "hike.mp4", [scene(step)[0] for step in range(3)])
    put(tmp_path / "hike.txt", "1,2,3,4\nNaN,NaN,NaN,NaN\n5,6,7,8\n")

    paths = [tmp_path / name for name in ("vot2015", "vot2018", "vid", "hike.mp4")]
    older, newer, vid, video = find_domains(paths, tmp_path)

    assert [each.box for each in older.examples + newer.examples] == [Box(5, 4, 10, 8)] * 4
    assert [(each.image.name, each.box.corner_form) for each in vid.examples] == [
        ("000000.JPEG", (2, 3, 4, 4)),
        ("000002.JPEG", (2, 3, 4, 4)),
    ]
    assert video.examples[1].box.corner_form == (5, 6, 7, 8)
    assert cv2.absdiff(cv2.imread(str(video.examples[1].image)), scene(2)[0]).mean() < 4
