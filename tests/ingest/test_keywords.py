"""Hosts, apps and places to services and scenes: the built-in keywords and a user's table."""

import pickle

import pytest

from habitus.model.errors import HabitusError
from habitus.model.keywords import load_keywords
from habitus.model.taxonomy import read_built_in

SERVICE = load_keywords("services")
SCENE = load_keywords("scenes")


@pytest.fixture
def load(tmp_path):
    def write_and_load(content):
        path = tmp_path / "keywords.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_keywords(str(path))

    return write_and_load


@pytest.mark.parametrize(("name", "count"), [("services", 18), ("scenes", 15)])
def test_a_built_in_table_has_as_many_labels_as_the_paper(name, count):
    assert len(read_built_in(name).keys() - {""}) == count


@pytest.mark.parametrize("name", ["services", "scenes"])
def test_no_built_in_keyword_is_shadowed_by_another(name):
    label_of = load_keywords(name)
    pairs = [(word, label) for label, words in read_built_in(name).items() for word in words]
    assert [word for word, label in pairs if label_of(word) != (label or None)] == []


@pytest.mark.parametrize("value", ["m.youtube.com", "com.google.android.youtube", " YouTube "])
def test_a_host_a_package_and_a_name_have_one_service(value):
    assert SERVICE(value) == "Video"


def test_a_keyword_matches_whole_words_only():
    assert [SERVICE(host) for host in ("cn.bing.com", "plumbing.com")] == ["Search", None]


def test_a_keyword_matches_anywhere_in_a_script_without_spaces():
    assert SERVICE("手机淘宝HD") == "Shopping"


def test_a_voiced_kana_is_another_letter(load):
    assert [load("カフ,Cuff")(word) for word in ("カフス", "カブ")] == ["Cuff", None]


@pytest.mark.parametrize("host", ["news.qq.com", "NEWS.google.co.uk:443", "cn.news.yahoo.com"])
def test_in_a_host_the_first_keyword_wins(host):
    assert SERVICE(host) == "News"


@pytest.mark.parametrize("app", ["com.google.android.music", "jp.naver.music", "QQ音乐"])
def test_in_an_app_the_last_keyword_wins(app):
    assert SERVICE(app) == "Music"


@pytest.mark.parametrize(("place", "scene"), [("College Gym", "Gym"), ("公园地铁站", "Subway")])
def test_in_a_place_the_last_keyword_wins(place, scene):
    assert SCENE(place) == scene


def test_a_keyword_wins_over_one_that_it_holds(load):
    label_of = load("google,Search\nmail.google.com,Mail\npark,Green\ncar park,Grey")
    values = ["mail.google.com", "www.google.com", "Car Park", "Deer Park"]
    assert [label_of(value) for value in values] == ["Mail", "Search", "Grey", "Green"]


def test_a_url_is_read_without_its_query():
    urls = ["https://www.google.com/maps?q=x", "http://example.org/?from=youtube"]
    assert [SERVICE(url) for url in urls] == ["Transport", None]


@pytest.mark.parametrize(
    "app", ["com.android.launcher", "com.google.android.setupwizard", "搜狗输入法"]
)
def test_a_launcher_or_system_screen_is_no_service(app):
    assert SERVICE(app) is None


@pytest.mark.parametrize("value", ["", " ", ".", "://", "10.0.0.1"])
def test_a_value_without_keywords_has_no_label(value):
    assert SERVICE(value) is None


def test_a_blank_label_makes_an_exception(load):
    assert load("office,Work\npost office,")("Post Office") is None


@pytest.mark.parametrize("text", ["keyword,label\ncafé,Eat", "\ufeffLabel\tKeyword\nEat\tcafé"])
def test_a_header_is_not_a_keyword(load, text):
    assert [load(text)(value) for value in ("keyword", "Corner CAFE")] == [None, "Eat"]


def test_a_labeller_survives_pickling():
    assert pickle.loads(pickle.dumps(SERVICE))("com.google.android.gm") == "Mail"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("bing,Search\nBing,Portal", "'Bing' 'Search' and 'Portal'"),
        ("bing,Search\nqq", "Line 2 .* the keyword and its label"),
        ("keyword,label\n", "no keywords"),
        ("微信,Social".encode("gbk"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_an_error_that_names_the_fault(load, content, message):
    with pytest.raises(HabitusError, match=message):
        load(content)


def test_an_unknown_name_is_an_error_that_offers_the_built_in_ones():
    with pytest.raises(HabitusError, match="'services' or 'scenes'"):
        load_keywords("service")
