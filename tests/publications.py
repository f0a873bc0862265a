"""Checks a published folder against the lake's own rows, without the product's declarations."""

import json

import pandas as pd


def texts_in(table):
    cells = (table[name].explode().dropna() for name in table if table[name].dtype.kind == "O")
    return {cell for column in cells for cell in column if isinstance(cell, str)}


def assert_tells_of_no_few_people(lake, folder, least=10, by_zone=False):
    listed = json.loads((folder / "publication.json").read_text())["tables"]
    tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in listed}
    for name, table in tables.items():
        assert not {"user_id", "user_a", "members", "home"} & {*table}
        assert len(table) == listed[name]["rows"] == len(pd.read_csv(folder / f"{name}.csv"))
        assert (table.get("users", table.get("people", table.get("size"))) >= least).all()
    visits, common = lake.table("visits").toPandas(), set()
    for label in "location_id", "category", "activity":
        people = visits.groupby(label)["user_id"].nunique()
        common |= {*people.index[people >= least]}
    private = {
        *visits[["user_id", "location_id", "category", "activity"]].stack().dropna()
    } - common
    published = set().union(*map(texts_in, tables.values()))
    assert published & {text for text in private if not text.isdecimal()} == set()
    assert {*tables["places"]["location_id"]} & ({*visits["location_id"]} - common) == set()
    if visits["location_id"].notna().all() and not by_zone:
        ends = ["origin", "destination"]
        people = lake.table("trips").toPandas().groupby(ends)["user_id"].nunique()
        assert {*tables["flows"].set_index(ends).index} <= {*people.index[people >= least]}
    return tables
