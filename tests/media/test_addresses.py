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
    ],
)
def test_no_part_of_a_password_is_shown(form, password):
    assert "hush" not in safe_name(form.format(password))


@pytest.mark.parametrize("place", ["127.0.0.1:554/main/1", "[::1]:554/main", "localhost"])
def test_the_place_is_kept(place):
    assert safe_name(f"rtsp://me:p@ss@{place}?channel=1") == f"rtsp://{place}"
