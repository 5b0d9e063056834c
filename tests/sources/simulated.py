"""Writes frames as real video files, for the tests of every part."""

from fractions import Fraction

import av


def write_video(path, images, fps=10, codec="libx264", pix_fmt="yuv420p", **options):
    """`options` go to the encoder."""
    defaults = {"preset": "ultrafast", "crf": "16"} if codec == "libx264" else {}
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream(codec, Fraction(fps).limit_denominator(1001), options={**defaults, **options})
        for index, image in enumerate(images):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
                stream.codec_context.pix_fmt = pix_fmt
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        container.mux(stream.encode())
    return path


def write_flight(path, flight):
    """Write a `Flight` as the video `path`, and beside it a .txt of `left,top,w,h` rows, NaN while out of view."""
    write_video(path, (flight.frame(index).image for index in range(flight.frames)), flight.fps)
    boxes = (flight.box(index) for index in range(flight.frames))
    rows = (",".join(f"{value:.2f}" for value in box.corner_form) if box else "NaN,NaN,NaN,NaN" for box in boxes)
    path.with_suffix(".txt").write_text("\n".join(rows) + "\n")
    return path
