from scripts.schemas import FOLDER, generated


def test_the_published_schemas_are_those_of_the_models():
    assert {path.name: path.read_text() for path in FOLDER.iterdir()} == generated(), "make schemas"
