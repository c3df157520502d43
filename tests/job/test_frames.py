import nights
import pyarrow as pa
import pytest

import hacseg
from hacseg.spark import segment_corpus
from hacseg.spark.writing import collect_table


def test_a_data_frame_is_read_once_for_all_tables_and_equals_the_api(spark):
    rows = [row | {"lang": "de" if row["id"] < "doc3" else "en"} for row in nights.corpus(20)]
    given = [*rows, rows[0], {"id": "blank", "text": " ", "lang": "en"}]
    frame = spark.createDataFrame(pa.Table.from_pylist(given).to_pandas()).coalesce(1)
    tables = segment_corpus(frame, language_column="lang", **nights.SETTINGS)
    given = pa.Table.from_pylist([*rows, given[-1]]).rename_columns({"lang": "language"})
    idf = hacseg.Idf.fit(given)
    assert tables.idf.table() == idf.table()
    expected = hacseg.segment_batch(given, idf, **nights.SETTINGS)
    for name in expected._fields:
        table = getattr(tables, name)
        assert nights.rows_of(collect_table(table)) == nights.rows_of(getattr(expected, name))
        assert "InMemoryRelation" in table._jdf.queryExecution().optimizedPlan().toString()
    tables.unpersist()


def test_a_setting_of_the_job_is_refused(spark):
    with pytest.raises(hacseg.HacsegError, match="append is a setting of `hacseg run`"):
        segment_corpus(spark.range(1), append=True)
