import os
import textwrap

import pytest

from fleet.domain.failure import BadInput
from fleet.intake.brief import Brief
from tests.support.repos import write_files

API = "openapi: 3.0.3\ninfo: {title: Notes API, version: '1'}\npaths: {}\n"
COMPONENT = "apiVersion: backstage.io/v1alpha1\nkind: Component\nmetadata: {name: notes}\n"


def catalog(definition, spec="{}"):
    api = "apiVersion: backstage.io/v1alpha1\nkind: API\nmetadata: {name: api}\n"
    return (
        f"{COMPONENT}spec: {spec}\n---\n{api}spec:\n  type: openapi\n  definition: {definition}\n"
    )


def test_a_folder_joins_its_parts(tmp_path):
    files = {"Brief.md": "Keep notes.", "spec/any.yml": API, "catalog-info.yaml": COMPONENT + "---"}
    write_files(tmp_path, files | {"package.json": '{"dependencies": {"swagger": "0.7.5"}}'})
    brief = Brief.load(tmp_path)
    assert (brief.title, brief.text, len(brief.catalog)) == ("Notes API", "Keep notes.", 1)


@pytest.mark.parametrize(
    "definition", ["{$text: ./a/b/c.yaml}", "|\n" + textwrap.indent(API, "    ")]
)
@pytest.mark.parametrize("given", [".", "catalog-info.yaml"])
def test_a_catalog_brings_its_api(tmp_path, definition, given):
    write_files(tmp_path, {"catalog-info.yaml": catalog(definition), "a/b/c.yaml": API})
    assert Brief.load(tmp_path / given).openapi["info"]["title"] == "Notes API"


@pytest.mark.parametrize(
    "text",
    [
        catalog("{$text: 'https://example.invalid/api.yaml'}"),
        catalog("{$text: ./a/b/c.yaml}", "{consumesApis: ['api:default/api']}"),
    ],
    ids=["url", "consumed"],
)
def test_an_api_at_a_url_or_only_consumed_is_not_the_one_to_build(tmp_path, text):
    write_files(tmp_path, {"catalog-info.yaml": text, "a/b/c.yaml": API})
    brief = Brief.load(tmp_path)
    assert (brief.openapi, brief.title) == (None, "notes")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": "x"}, "holds no brief.md"),
        ({"a.yaml": API, "b.yaml": API}, r"several OpenAPI documents \(a.yaml, b.yaml\)"),
        ({"brief.md": "x", "a.yaml": API + "]"}, "a.yaml:4: is not valid YAML"),
        ({"brief.md": "x", "a.yaml": API.encode("utf-16")}, "a.yaml:1: is not UTF-8"),
        ({"catalog-info.yaml": catalog("{$text: ../x.yaml}")}, "yaml:11: .* leaves the brief's"),
        ({"catalog-info.yaml": catalog("{$text: x.yaml}")}, "yaml:11: .* does not exist"),
        ({"catalog-info.yaml": "kind: Component"}, "no `metadata.name`"),
        ({"catalog-info.yaml": "kind: API\nmetadata:\n  name: ${{ n }}"}, "yaml:3: .*unrendered"),
    ],
)
def test_a_bad_folder_is_refused(tmp_path, files, message):
    write_files(tmp_path, files)
    with pytest.raises(BadInput, match=message):
        Brief.load(tmp_path)


def test_what_is_missing_special_or_outside_is_refused(tmp_path):
    write_files(tmp_path, {"outside.md": "Secret", "brief/keep.txt": ""})
    (tmp_path / "brief" / "brief.md").symlink_to(tmp_path / "outside.md")
    os.mkfifo(tmp_path / "pipe.md")
    for name, cause in ("gone.md", "No such file"), ("pipe.md", "regular"), ("brief", "leaves"):
        with pytest.raises(BadInput, match=cause):
            Brief.load(tmp_path / name)


def test_the_public_unrendered_template_is_refused_by_name(public):
    with pytest.raises(BadInput, match=r"catalog-info\.yaml:1: .*unrendered template"):
        Brief.load(public / "catalog" / "janus-template-unrendered")
