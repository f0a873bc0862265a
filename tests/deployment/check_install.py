import subprocess


def installed_files(folder):
    [package] = folder.parent.glob("lib/*/site-packages/habitus")
    return {
        path.relative_to(package): path.read_bytes()
        for path in package.rglob("*.*")
        if "__pycache__" not in path.parts
    }


def test_the_demo_runs_from_the_wheel_and_a_git_url_installs_the_same_files(
    environment, wheel, root, tmp_path
):
    from_git = installed_files(environment(["--no-deps", f"git+{root.as_uri()}"]))
    folder = environment([wheel])
    assert installed_files(folder) == from_git
    subprocess.run([folder / "habitus", "demo", "--users", "300"], cwd=tmp_path, check=True)
    assert (tmp_path / "habitus-demo/report.html").read_text().count("<svg") > 40
