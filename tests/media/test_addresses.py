import pytest

from lockon.media.addresses import safe_name


@pytest.mark.parametrize(
    "password", ["hush", "hush@hush", "hush/hush", "hush#hush", "hush?hush", "hush:hush", "h%40hush"]
)
@pytest.mark.parametrize(
    "form",
    [
        "rtsp://me:{}@127.0.0.1:554/main",
        "rtsp:/me:{}@127.0.0.1/main",
        "me:{}@127.0.0.1/main",
        "http://127.0.0.1/video.cgi?user=me&pwd={}",
        "rtsp://127.0.0.1/user=me_password={}_channel=1.sdp",
        "rtsps://127.0.0.1:7441/{}",
        "https://127.0.0.1/share/{}/clip.mp4",
    ],
)
def test_no_part_of_a_password_is_shown(form, password):
    assert "hush" not in safe_name(form.format(password))


@pytest.mark.parametrize("place", ["127.0.0.1:554", "[::1]:554", "localhost"])
def test_the_host_is_kept(place):
    assert safe_name(f"rtsp://me:p@ss@{place}/main?channel=1") == f"rtsp://{place}/..."
