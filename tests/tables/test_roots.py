import pytest

from gateway.tables.roots import StorageRoots
from graph_store.errors import BadInput, Forbidden, SetupError


@pytest.mark.parametrize(
    "spelling",
    ["{}/a b", "{}/a b/", "{}/x/../a b", "file:{}/a b", "file://{}/a%20b", "FILE://localhost{}/a b"],
)
def test_paths_and_file_uris_resolve(roots, lake, spelling):
    assert roots.resolve(spelling.format(lake)) == lake / "a b"


def test_percent_signs_stay_in_plain_paths_and_literal_uris(roots, lake):
    assert roots.resolve(f"{lake}/a%2Fb") == lake / "a%2Fb"
    assert roots.resolve(f"file://{lake}/a%2Fb", literal=True) == lake / "a%2Fb"


@pytest.mark.parametrize("tail", ["..", "../lake-private", "out/x", "out/..", "loop/../out", "%2E%2E/x"])
def test_nothing_leads_out(roots, lake, outside, tail):
    (lake / "out").symlink_to(outside)
    (lake / "loop").symlink_to(lake / "loop")
    with pytest.raises(Forbidden, match="outside the storage roots"):
        roots.resolve(f"file://{lake}/{tail}")
    assert roots.exists(f"file://{lake}/{tail}") is None


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("s3://bucket/t", "'s3'"),
        ("dbfs:/t", "'dbfs'"),
        ("file://nas/t", "'nas'"),
        ("lake/t", "absolute"),
        ("", "absolute"),
        ("/a\0b", "absolute"),
    ],
)
def test_other_locations_are_refused_by_name(roots, location, cause):
    with pytest.raises(BadInput, match=cause):
        roots.resolve(location)
    assert roots.exists(location) is None


def test_exists_answers_inside_any_root(lake, outside, tmp_path):
    (tmp_path / "mount").symlink_to(outside)
    (lake / "file").touch()
    roots = StorageRoots([lake, tmp_path / "mount"])
    asked = [lake / "file", lake / "file/below", lake / "absent", tmp_path / "mount", tmp_path]
    assert [roots.exists(path) for path in asked] == [True, False, False, True, None]


def test_without_roots_the_error_says_how_to_add_one(lake):
    with pytest.raises(Forbidden, match="serve --storage-root DIR"):
        StorageRoots([]).resolve(lake)
    assert StorageRoots([]).exists(lake) is None


def test_a_root_must_be_a_folder(lake):
    with pytest.raises(SetupError, match="typo"):
        StorageRoots([lake / "typo"])
