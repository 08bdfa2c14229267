import itertools
import os
import subprocess
import time

import cv2
import msgspec
import numpy as np
import pytest

from foveal.device.sources.settings import SourceSettings
from foveal.engine.errors import FovealError
from tests.device.sources.helpers import next_frame, number_of, numbered, source_at

COUNT = 40


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "frames").mkdir()
    for number in range(COUNT):
        cv2.imwrite(str(tmp_path / f"frames/{number}.png"), numbered(number))
    return tmp_path / "frames"


@pytest.fixture
def ffmpeg(program, tmp_path, folder):
    def run(options, name, inputs="-r 20 -i frames/%d.png"):
        command = f"-v error -y {inputs} -threads 1 {options} {name}"
        subprocess.run([program("ffmpeg"), *command.split()], cwd=tmp_path, check=True)
        return tmp_path / name

    return run


def played(address, limit=None, **settings):
    with source_at(address, **settings) as source:
        return list(itertools.islice(filter(None, source.frames()), limit)), source


def numbers(frames):
    return [number_of(frame.picture) for frame in frames]


def test_a_folder_plays_every_frame_in_order_timed_by_fps(folder):
    frames, source = played(folder, fps=0.1)
    assert numbers(frames) == [frame.index for frame in frames] == list(range(COUNT))
    assert (frames[12].time, frames[12].file) == (120, str(folder / "12.png"))
    assert not source.live and not source.bad_files


def test_one_bad_file_is_reported_once_and_the_rest_go_on(folder, caplog):
    (folder / "3.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    frames, source = played(folder, 2 * (COUNT - 1), loop=True, fps=10)
    assert numbers(frames) == [number for number in range(COUNT) if number != 3] * 2
    assert [frame.time for frame in frames] == pytest.approx([frame.index / 10 for frame in frames])
    assert frames[-1].index == 2 * COUNT - 1
    assert source.bad_files == 1
    assert caplog.messages == [f"{folder}/3.png: the image is damaged or cut short"]


def test_looping_over_nothing_readable_ends(tmp_path):
    (tmp_path / "1.jpg").touch()
    with pytest.raises(FovealError, match="no frame that can be read"):
        played(tmp_path, loop=True)


def test_one_image_is_a_source(folder):
    assert numbers(played(folder / "7.png", 3, loop=True)[0]) == [7, 7, 7]


def test_realtime_waits_for_each_frame_with_ticks_between(folder):
    with source_at(folder, fps=0.7, realtime=True) as source:
        frames, start = source.frames(), time.monotonic()
        assert next(frames).index == 0
        assert next(frames) is None
        assert next_frame(frames).time <= time.monotonic() - start


def test_realtime_skips_frames_under_load(folder):
    with source_at(folder, fps=50, realtime=True, loop=True) as source:
        frames = source.frames()
        next_frame(frames)
        time.sleep(0.5)
        frame = next_frame(frames)
    assert frame.index >= 24 and number_of(frame.picture) == frame.index % COUNT


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_rotation_is_clockwise_and_mirroring_follows_it(folder, rotate, mirror):
    expected = np.rot90(numbered(5), -rotate // 90)
    picture = played(folder / "5.png", rotate=rotate, mirror=mirror)[0][0].picture
    assert np.array_equal(picture, np.fliplr(expected) if mirror else expected)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.h264", "a.gif"])
def test_a_video_plays_every_frame_at_its_own_rate(ffmpeg, name, capfd):
    frames, source = played(ffmpeg("-pix_fmt yuv420p" * (name != "a.gif"), name), 2 * COUNT, loop=True)
    assert numbers(frames) == [*range(COUNT)] * 2
    fps = 1 / frames[1].time if name == "a.h264" else 20  # a bare stream has no stamps, and FFmpeg guesses
    assert 19.9 < fps < 25.1
    assert [frame.time for frame in frames] == pytest.approx([n / fps for n in range(2 * COUNT)], abs=0.002)
    assert not source.bad_files and capfd.readouterr() == ("", "")


def test_any_name_for_a_video(ffmpeg, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = os.fsdecode(b"~10:30 caf\xe9 %d.MP4")
    ffmpeg("", "a.mp4").rename(name)
    assert len(played(name)[0]) == COUNT


def test_rotation_metadata_is_obeyed_as_ffmpeg_does(ffmpeg, program):
    ffmpeg("-pix_fmt yuv420p", "plain.mp4")
    video = ffmpeg("-c copy", "turned.mp4", "-i plain.mp4")
    data = bytearray(video.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()
    video.write_bytes(data)
    expected = cv2.imread(str(ffmpeg("-frames:v 6 -update 1", "upright.png", "-i turned.mp4")))
    picture = played(video)[0][5].picture
    assert picture.shape == (160, 96, 3)
    assert abs(picture.astype(int) - expected).mean() < 5


def test_a_varying_rate_is_timed_by_its_stamps_unless_fps_is_set(ffmpeg):
    video = ffmpeg("-vf select=lt(n\\,5)+gte(n\\,30) -vsync vfr", "a.mp4")
    frames, source = played(video)
    assert [frame.time for frame in frames] == pytest.approx([n / 20 for n in numbers(frames)])
    assert len(frames) == 15 and not source.bad_files
    assert played(video, fps=2)[0][-1].time == 7


def test_time_goes_on_across_joined_recordings(ffmpeg):
    video = ffmpeg("", "a.ts")
    video.write_bytes(video.read_bytes() * 2)
    times = [frame.time for frame in played(video)[0]]
    assert len(times) > 1.5 * COUNT and all(a < b for a, b in itertools.pairwise(times))


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", "-movflags faststart"), ("a.mkv", ""), ("a.avi", "")]
)
def test_a_cut_off_video_plays_as_far_as_it_goes_and_says_so(ffmpeg, name, options, caplog, capfd):
    video = ffmpeg(f"-g 1 {options}", name)
    os.truncate(video, int(video.stat().st_size * 0.8))
    frames, source = played(video)
    assert 10 < len(frames) < COUNT and numbers(frames[:-1]) == list(range(len(frames) - 1))
    assert source.bad_files == 1 and len(caplog.messages) == 1 and "cut short after" in caplog.text
    assert capfd.readouterr() == ("", "")


def test_a_longer_sound_track_is_no_cut(ffmpeg):
    frames, source = played(
        ffmpeg("-c:a pcm_u8", "a.mkv", "-r 20 -i frames/%d.png -f lavfi -i sine=d=9:r=8000")
    )
    assert len(frames) == COUNT and not source.bad_files


def test_damage_in_the_middle_does_not_end_a_video(ffmpeg, caplog):
    video = ffmpeg("-g 1", "a.mp4")
    data = bytearray(video.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 400] = b"\xff" * 400
    video.write_bytes(data)
    frames, source = played(video)
    assert numbers(frames)[-1] == COUNT - 1 and frames[-1].time == pytest.approx((COUNT - 1) / 20)
    assert source.bad_files == 1 and "damaged" in caplog.text


def test_an_mp4_cut_before_its_index_is_refused(ffmpeg):
    video = ffmpeg("", "a.mp4")
    os.truncate(video, video.stat().st_size // 2)
    with pytest.raises(FovealError, match=r"a\.mp4: the video is cut short, and none"):
        source_at(video)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gone.mp4", "no such file"),
        ("notes.txt", "not a video"),
        ("empty.mp4", "not a video"),
        ("", "no images"),
    ],
)
def test_what_is_no_source_gives_one_line(tmp_path, name, cause, capfd):
    (tmp_path / "notes.txt").write_text("Remember the milk.\n" * 500)
    (tmp_path / "empty.mp4").touch()
    with pytest.raises(FovealError, match=cause):
        source_at(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("bad", [{"fps": 0}, {"fps": float("nan")}, {"rotate": 45}, {"size": [0, 480]}])
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(msgspec.ValidationError, match=next(iter(bad))):
        msgspec.convert(bad, SourceSettings)
