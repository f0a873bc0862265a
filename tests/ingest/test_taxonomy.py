"""Categories to activities: the built-in words, a user's table and a publisher's tree."""

import csv
import gzip
import json
import pickle
import tomllib
from importlib.resources import files

import pytest

from habitus.model.errors import HabitusError
from habitus.model.taxonomy import load_taxonomy

BUILT_IN = load_taxonomy("activities")
SEVEN = {"Residence", "Community", "Entertainment", "Food", "Outdoors", "Shopping", "Travel"}
WORDS = tomllib.loads((files("habitus.conf") / "taxonomies/activities.toml").read_text("utf-8"))


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_taxonomy(str(path))

    return write_and_load


def tree(children="categories"):
    chain = {"name": "Metro", "url": "/categories/9"}
    lunch = {"name": "Lunch", "id": "4b0a", children: [chain]}
    return [
        {"name": "Eating", children: [lunch, {"name": "Kiosk"}]},
        {"name": "Moving", children: [{"name": "Metro", "id": 19046}, {"name": "Kiosk"}]},
    ]


def test_the_built_in_activities_are_the_seven_of_the_paper():
    assert set(WORDS) == SEVEN


def test_no_built_in_term_is_shadowed_by_another():
    terms = [(t, name) for name, kinds in WORDS.items() for ts in kinds.values() for t in ts]
    assert [term for term, name in terms if BUILT_IN.activity(term) != name] == []


@pytest.mark.parametrize(
    ("category", "activity"),
    [
        pytest.param("Target", "Shopping", id="whole name"),
        pytest.param("Archery Target", None, id="a name is not a phrase"),
        pytest.param("College Gym", "Community", id="opener"),
        pytest.param("Hotel Bar", "Entertainment", id="last phrase"),
        pytest.param("Coffee Shop", "Food", id="longest phrase"),
        pytest.param("Barometer", None, id="whole words only"),
        pytest.param("Travel:Hotel", "Residence", id="last level of a path"),
        pytest.param("Retail > Zithers", "Shopping", id="the level above an unknown one"),
    ],
)
def test_the_built_in_rule(category, activity):
    assert BUILT_IN.activity(category) == activity


@pytest.mark.parametrize("category", ["CAFÉ", "Cafe\u0301s", "Caf\x1a\x1a", "Caf\ufffd", "caf?"])
def test_cafe_is_food_however_it_was_stored(category):
    assert BUILT_IN.activity(category) == "Food"


@pytest.mark.parametrize("pair", ["Bakery Bakeries", "Church Churches", "Movie Movies", "Spa Spas"])
def test_a_plural_has_the_activity_of_its_singular(pair):
    singular, plural = map(BUILT_IN.activity, pair.split())
    assert singular == plural is not None


@pytest.mark.parametrize("category", ["", " ", ":", "[]", "[{", "[{1}]", "[{'name'}]", "[{}]"])
def test_an_empty_or_broken_category_has_no_activity(category):
    assert BUILT_IN.activity(category) is None


@pytest.mark.parametrize("write", [repr, json.dumps])
def test_a_gowalla_list_is_typed_by_its_name(write, load):
    category = write([{"url": "/categories/45", "name": "Doctor's Office"}])
    assert BUILT_IN.activity(category) == "Shopping"
    assert load("Doctor's Office,Care").activity(category) == "Care"


def test_taxonomies_survive_pickling(load):
    for taxonomy in (BUILT_IN, load("Hotel Bar,Entertainment")):
        assert pickle.loads(pickle.dumps(taxonomy)).activity("Hotel Bar") == "Entertainment"


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("start", ["", "\ufeff", "\ufeffcategory,activity\r\n", "Kind,Use\n\n"])
def test_a_table_is_read_with_any_delimiter_header_or_bom(load, delimiter, start):
    taxonomy = load(f"{start}Café,Eat\r\nGym, Move \r\n".replace(",", delimiter))
    assert [taxonomy.activity(c) for c in (" CAFE", "gym")] == ["Eat", "Move"]


def test_a_header_may_put_the_activity_first(load):
    assert load("Activity,Category\nEat,Deli\nEat,Diner").activity("Diner") == "Eat"


@pytest.mark.parametrize("text", ['"Bed, Bath",Shop', "Bed, Bath;Shop", "Bed, Bath\tShop"])
def test_a_category_may_hold_a_comma(load, text):
    assert load(text).activity("Bed, Bath") == "Shop"


def test_a_table_matches_whole_names_only(load):
    assert load("Bar,Drink").activity("Wine Bar") is None


def test_a_blank_activity_leaves_its_category_untyped(load):
    assert load("Bar,Drink\nRoad,").activity("Road") is None


def test_distinct_non_latin_names_stay_distinct(load):
    names = [
        "餐厅",
        "学校",
        "バス",
        "パス",
        "ハス",
        "мой",
        "мои",
        "काम",
        "कम",
        "ป่า",
        "ป้า",
        "🍕",
        "🍺",
    ]
    taxonomy = load("\n".join(f"{name},{number}" for number, name in enumerate(names)))
    assert [taxonomy.activity(name) for name in names] == [str(n) for n in range(len(names))]


def test_a_repeated_row_is_allowed(load):
    assert load("Bar,Drink\nBAR,Drink").activity("bar") == "Drink"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Bar,Drink\nbar,Eat", {}, "'bar' 'Drink' and 'Eat'"),
        ("Bar,Drink\n\nPub,Drink,Eat", {}, "Line 3"),
        ('Bar,Drink\nPub,"Drink\nInn,Sleep', {}, "Line 2"),
        ("Bar\nPub", {}, "Line 1"),
        ("", {}, "no categories"),
        ("Café,Eat".encode("latin-1"), {}, "not UTF-8"),
        ("[{", {"name": "tree.json"}, "not a category tree"),
        ('[{"id": 1}]', {"name": "tree.json"}, "not a category tree"),
        ('[{"name": "A", "categories": [1]}]', {"name": "tree.json"}, "not a category tree"),
        ('{"Bar": "Drink"}', {"name": "tree.json"}, "no categories"),
    ],
)
def test_a_bad_file_is_an_error_that_names_the_fault(load, content, options, message):
    with pytest.raises(HabitusError, match=message):
        load(content, **options)


def test_an_unknown_name_is_an_error_that_offers_the_built_in_one():
    with pytest.raises(HabitusError, match="'activities'"):
        load_taxonomy("activites")


@pytest.mark.parametrize(
    "root",
    [
        tree(),
        {"response": {"categories": tree()}},
        {"spot_categories": tree("spot_categories")},
        tree("spots_categories"),
    ],
)
def test_a_node_takes_the_name_of_its_top_level_ancestor(load, root):
    taxonomy = load(json.dumps(root), "tree.json")
    labels = ["Eating", "lunch", "4b0a", "/categories/9", "19046"]
    assert [taxonomy.activity(label) for label in labels] == ["Eating"] * 4 + ["Moving"]


def test_a_shared_name_goes_to_the_shallowest_node_and_then_the_first(load):
    taxonomy = load(json.dumps(tree()), "tree.json")
    assert [taxonomy.activity(name) for name in ("Metro", "Kiosk")] == ["Moving", "Eating"]


@pytest.mark.parametrize(("url", "activity"), [("/categories/9", "Eating"), ("/new", "Moving")])
def test_a_url_that_the_tree_has_outranks_the_name(load, url, activity):
    taxonomy = load(json.dumps(tree()), "tree.json")
    assert taxonomy.activity(repr([{"url": url, "name": "Metro"}])) == activity


def test_nearly_every_phoenix_check_in_is_typed(real_data):
    path = real_data / "foursquare_phoenix/PHO_checkin.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        typed = [BUILT_IN.activity(row["Category"]) in SEVEN for row in csv.DictReader(file)]
    assert sum(typed) / len(typed) >= 0.98


def test_the_built_in_words_agree_with_the_tree_of_the_paper(real_data):
    paper = load_taxonomy(str(real_data / "taxonomy_gowalla/gowalla_categories_readjusted.json"))
    names = [name for name in paper.names if not name.startswith("categories ")]
    assert sum(BUILT_IN.activity(n) == paper.activity(n) for n in names) / len(names) >= 0.95


@pytest.mark.parametrize(
    ("path", "activity"),
    [
        ("taxonomy_foursquare/foursquare_categories.json", "Nightlife Spot"),
        ("taxonomy_gowalla/gowalla_category_structure.json", "Nightlife"),
        ("taxonomy_gowalla/gowalla_categories_readjusted.json", "Entertainment"),
    ],
)
def test_each_publishers_tree_is_read(real_data, path, activity):
    assert load_taxonomy(str(real_data / path)).activity("Dive Bar") == activity
