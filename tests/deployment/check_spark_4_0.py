import subprocess

from support import stored_tables


def test_the_demo_runs_on_the_oldest_spark_and_delta_which_stay_in_place(
    environment, wheel, tmp_path
):
    folder = environment(["pyspark==4.0.1", "delta-spark==4.0.1"], [wheel])
    assert list(folder.parent.glob("lib/*/site-packages/pyspark-4.0.1.dist-info"))
    assert list(folder.parent.glob("lib/*/site-packages/delta_spark-4.0.1.dist-info"))
    subprocess.run(
        [folder / "habitus", "demo", "--users", "300", "--engine", "spark"],
        cwd=tmp_path,
        check=True,
    )
    subprocess.run(
        [folder / "habitus", "demo", "--users", "300", "--out", "embedded"],
        cwd=tmp_path,
        check=True,
    )
    assert stored_tables(tmp_path / "embedded/lake") == stored_tables(
        tmp_path / "habitus-demo/lake"
    )
    assert (tmp_path / "habitus-demo/report.html").read_text().count("<section") == 7
