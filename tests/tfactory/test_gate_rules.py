"""The rules that read source text, on edits that need no repository."""

from types import SimpleNamespace

import pytest

from fleet.domain.paths import is_source, is_test_file
from fleet.project.runners.python.lines import python_lines
from fleet.source.changed_tests import changes_to_tests, lost_tests
from fleet.tfactory.waivers import waiver_for

PY = "def test_a():\n    got = f(1)\n    assert got == 2\n    assert f(3) == 4\n"
JS = 'it("a", () => {\n  expect(f(1)).toBe(2);\n  expect(f(3)).toEqual(4);\n});\n'
TABLE = (
    '@pytest.mark.parametrize("x, y", [(1, 2), (3, 4)])\ndef test_b(x, y):\n    assert f(x) == y'
)


def edit(path, before, after):
    status = "M" if before else "A"
    return SimpleNamespace(path=path, old_path=path, before=before, after=after, status=status)


def harm(path, before, after):
    (test_change,) = changes_to_tests([edit(path, before, after)]).values()
    return test_change.harm or ("dropped" if test_change.dropped else None)


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("\ufeff" + PY.replace("\n", "\r\n"), None),
        (PY.replace("got", "result").replace("test_a", "test_b"), None),
        (PY.replace("\n    assert f(3)", " and f(3)"), None),
        (PY.replace("    assert f(3)", "def test_b():\n    assert f(3)"), None),
        (PY.replace("assert f(3) == 4", "same(f(3), 4)\ndef same(a, b):\n    assert a == b"), None),
        (PY.replace("assert got == 2", "self.assertEqual(got, 2)"), None),
        (PY.replace("got = f(1)", "skip = 0\n    got = f(1, skip)"), None),
        (TABLE, None),
        ("def test_other():\n    assert g()\n", "test_deleted"),
        (PY.replace("test_a", "_test_a"), "test_deleted"),
        ("pytestmark = pytest.mark.skip\n" + PY, "test_skipped"),
        (PY.replace("    got", "    pytest.skip()\n    got"), "test_skipped"),
        (PY + "def test_a():\n    pass\n", "test_weakened"),
        (PY.replace("    got", "    return\n    got"), "test_weakened"),
        (PY.replace("== 4", "== 4 or True"), "test_weakened"),
        (PY.replace("== 4", "== f(3)"), "test_weakened"),
        (PY.replace("== 4", "is not None"), "test_weakened"),
        (PY.replace("assert f(3)", "if False: assert f(3)"), "test_weakened"),
        (
            PY.replace("assert f(3) == 4", "try: assert f(3) == 4\n    except: pass"),
            "test_weakened",
        ),
        (PY.replace("f(3) == 4", "f(0) == 0"), "dropped"),
        (PY.replace("f(3) == 4", "f(0) == 0\n    assert f(5) == 6"), None),
    ],
)
def test_what_a_change_did_to_a_python_test(after, expected):
    assert harm("test_a.py", PY, after) == expected


def test_an_assertion_that_stands_twice_counts_twice():
    once = "def test_a():\n    assert f() == 1\n"
    assert harm("test_a.py", f"{once}    g()\n    assert f() == 1\n", once) == "test_weakened"


def test_the_same_assertion_on_another_input_does_not_replace_one():
    test = "def test_%s():\n    got = f(%d)\n    assert got == WANT\n"
    gutted = (test % ("a", 1)).replace("assert ", "")
    assert harm("test_a.py", test % ("a", 1), gutted + test % ("b", 2)) == "test_weakened"


def test_a_new_test_that_expects_the_same_of_another_input_is_no_rename():
    test = "def test_%s():\n    got = f('%s')\n    assert got == 0\n"
    assert harm("test_a.py", test % ("a", "x"), test % ("b", "y")) == "test_deleted"


@pytest.mark.parametrize(
    ("path", "test"),
    [
        ("src/lib.rs", "#[test] fn %s() { assert_eq!(f(%d), 2); }"),
        ("ATest.java", "class ATest { @Test void %s() { assertEquals(2, f(%d)); } }"),
    ],
)
def test_a_rust_or_java_test_is_renamed_only_if_it_checks_the_same(path, test):
    assert lost_tests([edit(path, test % ("a", 1), test % ("b", 1))]) == set()
    assert lost_tests([edit(path, test % ("a", 1), test % ("b", 3))]) == {"a"}


def test_fewer_parameters_weaken_a_test():
    assert harm("test_a.py", TABLE, TABLE.replace(", (3, 4)", "")) == "test_weakened"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (JS.replace('"a"', "'a'").replace(";", ""), None),
        (f'describe("f", () => {{\n{JS}}});', None),
        (JS.replace("expect(f(1)).toBe(2)", "assert.equal(f(1), 2)"), None),
        (JS.replace("{\n", "{\n  const closer = /[)}]/; // )\n"), None),
        (JS.replace("f(1)", "f(1, { skip: 10 })"), None),
        (f"/*{JS}*/", "test_deleted"),
        ("x" + JS, "test_skipped"),
        (JS.replace('"a",', '"a", { skip: true },'), "test_skipped"),
        (f'describe.skip("f", () => {{\n{JS}}});', "test_skipped"),
        (JS.replace("toBe(2)", "toBeDefined()"), "test_weakened"),
        (JS.replace("f(1)).toBe(2)", "true).toBe(true)"), "test_weakened"),
        (JS.replace("{\n", "{\n  return;\n"), "test_weakened"),
        (
            JS.replace("expect(f(1)).toBe(2);", "try { expect(f(1)).toBe(2) } catch {}"),
            "test_weakened",
        ),
    ],
)
@pytest.mark.parametrize("path", ["a.test.js", "a.test.ts"])
def test_what_a_change_did_to_a_node_test(path, after, expected):
    assert harm(path, JS, after) == expected


@pytest.mark.parametrize(
    ("exact", "gutted"),
    [
        ("t.is(f(1), 2)", "t.pass()"),
        ("t.deepEqual(f(1), [2])", "t.truthy(f(1))"),
        ("t.true(f(1))", "t.true(true)"),
        ("strictEqual(f(1), 2)", "strictEqual(2, 2)"),
        ("f(1).should.equal(2)", "f(1)"),
        ("f(1).get('/').expect(200)", "f(1).get('/')"),
    ],
)
def test_the_assertions_of_ava_tape_chai_and_supertest_are_known(exact, gutted):
    before, after = (f"test('a', (t) => {{ {each}; }});" for each in (exact, gutted))
    assert harm("test.js", before, before + "\n") is None
    assert harm("test.js", before, after) == "test_weakened"


GO_ROWS = "for _, c := range []struct{ n, want int }{{1, 2}, {3, 4}} {\n%s\n}"
GO_CHECK = 'if F(%s) != %s {\nt.Errorf("wrong")\n}\n'
GO_TWO = GO_CHECK % (1, 2) + GO_CHECK % (3, 4)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (GO_TWO + GO_CHECK % (5, 6), None),
        (GO_ROWS % (GO_CHECK % ("c.n", "c.want")), None),
        ("same(t, F(1), 2)\nrequire.Equal(t, 4, F(3))", None),
        (GO_CHECK % (1, 2), "test_weakened"),
        (GO_TWO.replace("Errorf", "Logf"), "test_weakened"),
        (GO_TWO.replace("if F(3)", "if false && F(3)"), "test_weakened"),
    ],
)
def test_what_a_change_did_to_a_go_test(body, expected):
    frame = "package a\nfunc TestF(t *testing.T) {\n%s\n}\n"
    assert harm("a_test.go", frame % GO_TWO, frame % body) == expected


@pytest.mark.parametrize(
    ("entry", "names_it"),
    [
        *[
            (entry, True)
            for entry in ("test_b", "TestA", "TestA.test_b", "TestA::test_b", "tests/")
        ],
        *[(entry, True) for entry in ("test_a.py", "./tests/test_a.py", "test_b[1]", "test_*")],
        *[(entry, False) for entry in ("test", "test_b[2]", "test_c", "other/test_a.py", "")],
    ],
)
def test_waivers(entry, names_it):
    assert (waiver_for("tests/test_a.py::TestA::test_b[1]", [entry]) is not None) == names_it


def test_kinds_of_file():
    assert all(map(is_source, ["a.py", "src/latest.ts", "contest.go", "lib/attests.js"]))
    assert all(map(is_test_file, ["tests/a.py", "a_test.go", "a.spec.ts", "src/test/java/A.java"]))
    assert not any(map(is_source, ["README.md", "docs/conf.py", "vite.config.ts", "conftest.py"]))


def test_lines_that_only_start_a_program_need_no_test():
    source = (
        'x = [\n    1,\n]\ndef f():\n    """Text."""\n    return x  # pragma: no cover\n'
        'def main():\n    uvicorn.run(app)\nif __name__ == "__main__":\n    main()\n'
    )
    statements = {1: True, 4: True, 6: False, 7: True, 8: False}
    assert python_lines(source, statements) == {1: True, 2: True, 4: True, 6: False}
