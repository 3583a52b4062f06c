import pytest

from lockon.media.addresses import safe_name, shareable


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


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("rtsp://me:p@ss/word@camera.invalid:554/main?channel=1", "rtsp://me@camera.invalid:554/main?channel=1"),
        ("rtsps://camera.invalid:7441/SecretToken", None),
        ("rtsp://camera.invalid/user=me_password=secret", None),
    ],
)
def test_a_configuration_gets_an_address_without_its_secret(url, kept):
    assert shareable(url) == kept
