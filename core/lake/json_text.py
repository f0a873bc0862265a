"""Arrow columns as JSON, and rows as GeoJSON, without a Python object for each value."""

import json
from typing import BinaryIO, Self

import pyarrow as pa
import pyarrow.compute as pc


def as_json(values: pa.Array) -> pa.Array:
    """Each value as JSON text. A null stays a null, and does not become the text "null"."""
    kind = values.type

    def listed(items: pa.Array) -> pa.Array:
        lists = pa.ListArray.from_arrays(values.offsets, items, mask=values.is_null())
        return pc.binary_join(lists, ",")

    def inner(items: pa.Array) -> pa.Array:
        return as_json(items).fill_null("null")

    if pa.types.is_map(kind):
        return _joined("{", listed(_joined(inner(values.keys), ":", inner(values.items))), "}")
    if pa.types.is_list(kind):
        return _joined("[", listed(inner(values.values)), "]")
    if pa.types.is_struct(kind):
        fields = (_joined(f'"{field.name}":', inner(values.field(field.name))) for field in kind)
        return _joined("{", pc.binary_join_element_wise(*fields, ","), "}")
    if pa.types.is_timestamp(kind):
        return pc.strftime(values.cast(pa.timestamp("us", "UTC")), '"%Y-%m-%dT%H:%M:%SZ"')
    if pa.types.is_string(kind):
        distinct = values.dictionary_encode()
        texts = [json.dumps(text, ensure_ascii=False) for text in distinct.dictionary.to_pylist()]
        return pa.array(texts, pa.string()).take(distinct.indices)
    return values.cast(pa.string())


def _joined(*parts: pa.Array | str) -> pa.Array:
    """Concatenate the parts row by row. The result is null wherever any part is null."""
    return pc.binary_join_element_wise(*parts, "")


class GeoJSONWriter:
    """Writes a FeatureCollection (RFC 7946) with a feature for each row, one to a line.

    `positions` are the prefixes of the rows' columns `lat` and `lon`: one gives points, and two
    give lines. A row that lacks a coordinate has no geometry.
    """

    def __init__(self, file: BinaryIO, positions: tuple[str, ...]) -> None:
        self._file, self._positions, self._separator = file, positions, b""

    def __enter__(self) -> Self:
        self._file.write(b'{"type":"FeatureCollection","features":[\n')
        return self

    def __exit__(self, *_: object) -> None:
        self._file.write(b"\n]}\n")

    def write_table(self, rows: pa.Table) -> None:
        for batch in filter(len, rows.to_batches()):
            properties = as_json(batch.to_struct_array())
            features = _joined(
                '{"type":"Feature","geometry":',
                self._geometry(batch),
                ',"properties":',
                properties,
                "}",
            )
            lines = pc.binary_join(pa.ListArray.from_arrays([0, len(batch)], features), ",\n")
            self._file.write(self._separator + lines[0].as_buffer().to_pybytes())
            self._separator = b",\n"

    def _geometry(self, rows: pa.RecordBatch) -> pa.Array:
        first, *second = (
            _joined("[", as_json(rows[f"{each}lon"]), ",", as_json(rows[f"{each}lat"]), "]")
            for each in self._positions
        )
        kind, points = (
            ("LineString", _joined("[", first, ",", *second, "]")) if second else ("Point", first)
        )
        return _joined(f'{{"type":"{kind}","coordinates":', points, "}").fill_null("null")
