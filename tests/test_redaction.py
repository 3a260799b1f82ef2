"""No secret in an address is shown, wherever in it the secret stands."""

from pathlib import Path

import pytest

from macroviz.redaction import public_url, redacted

SECRET_FORMS = [
    "http://dj:s3cret@radio.example/x",
    "HTTPS://s3cret@radio.example:8000/x",
    "http://s3cret:a@radio.example/x",
    "http://dj:a@s3cret@radio.example/x",
    "http://dj:s3cret/a@radio.example/x",
    "http://dj:123/s3cret@radio.example/x",
    "http://dj:a#s3cret@radio.example/x",
    "http://dj:a s3cret@radio.example/x",
    "http://dj:it's3cret@radio.example/x",
    "http://radio.example/x?token=s3cret",
    "http://radio.example/x?type=mp3&t=s3cret&sid=1",
    "http://radio.example/x?sid=s3cret",
    "http://radio.example/x?s3cret",
    "http://radio.example/x?s3cret==",
    "http://radio.example/x?hdnts=exp=1~acl=/*~hmac=s3cret",
    "http://radio.example/x?next=http://dj:s3cret@other.example/",
    "http://radio.example/x#access_token=s3cret",
    "http://radio.example/x;jsessionid=s3cret",
    "http://radio.example/x/token=s3cret/live.m3u8",
    "rtsp://dj:s3cret@radio.example/x",
    "dj:s3cret@radio.example:8000",
    "radio.example/x?t=s3cret",
]


@pytest.mark.parametrize("url", SECRET_FORMS)
def test_a_secret_is_hidden_in_an_address_and_in_any_text_that_quotes_it(url):
    public = public_url(url)
    assert "s3cret" not in public
    assert "radio.example" in public
    assert public_url(public) == public
    assert redacted(f"[Errno 5] cannot open '{url}': see {url}.") == f"[Errno 5] cannot open '{public}': see {public}."


def test_an_address_that_was_taken_for_a_path_is_hidden_too():
    assert redacted(f"{Path('http://dj:s3cret@radio.example/x?k=s3cret')}: no") == "http:/radio.example/x?k=***: no"


@pytest.mark.parametrize("text", ["Set 12:30@club.mp3: no", r"C:\Music\dj@home.old\a.mp3", "Vol.2/Why? (a=b).mp3"])
def test_file_names_are_left_alone(text):
    assert redacted(text) == text


@pytest.mark.parametrize(
    "url",
    [
        "http://radio.example:8000/;",
        "http://[::1]:8000/@jazz/live.mp3",
        "http://studio:8000/live@128.mp3",
        "https://radio.example/listen.pls?sid=2&type=.mp3",
        "https://radio.example/play?station=jazz&bitrate=128",
    ],
)
def test_what_chooses_the_stream_is_kept(url):
    assert public_url(url) == url
    assert redacted(f"{url}: write to dj@radio.example") == f"{url}: write to dj@radio.example"
