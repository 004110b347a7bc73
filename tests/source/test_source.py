"""Reading source with tree-sitter: functions, imports, tests and mutants."""

import pytest

from fleet.source import exports, imports, lines_of_tests, parse, same_code
from fleet.source.assertions import asserting_helpers, defined_tests
from fleet.source.definitions import definitions
from fleet.source.mutants import mutants_of
from fleet.source.python_scripts import keyword_values, string_arguments


def mutated(path, source, lines=None):
    """Each mutant's changed line."""
    file = parse(path, source)
    mutants = mutants_of(file, lines or range(1, 99))
    results = [mutant.applied_to(file.data) for mutant in mutants]
    assert not any(parse(path, result).root.has_error for result in results)
    pairs = zip(mutants, results, strict=True)
    return [result.decode().split("\n")[mutant.line - 1].strip() for mutant, result in pairs]


def test_python_mutants_change_logic_first_and_only_on_the_given_lines():
    source = "def fee(é, rush):\n    if é not in FREE and rush:\n        return é * 2\n    go(é)\n"
    assert mutated("a.py", source, {2, 3}) == [
        "if é in FREE and rush:",
        "if é not in FREE or rush:",
        "return é + 2",
        "return é * 3",
        "return None",
    ]
    assert mutated("a.py", source, {4}) == ["pass"]


def test_typescript_mutants_leave_types_alone():
    source = "type N = 1 | 2;\nconst f = (n: 1 | 2) => {\n  if (n) n++;\n  return `a${n}`;\n};\n"
    assert mutated("a.ts", source) == [
        "if (!(n)) n++;",
        "if (n) n--;",
        "return `a${n}XX`;",
        "return undefined;",
    ]


def test_go_mutants():
    source = 'package a\nfunc f(n int) error {\nif n < 0 {\nreturn errors.New("no")\n}\n}\n'
    assert mutated("a.go", source) == ["if n >= 0 {", "if n < 1 {"]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", 'def f(n: Literal[1]):\n    """Doc."""\n    log.info("%d", n + 1)\n'),
        ("a.py", "def f(n):\n    if n > 1:\n        print(n - 1)\n    assert n > 0\n"),
        ("a.py", 'def f(n):\n    message = "too big"\n    time.sleep(2)\n'),
        ("a.py", 'if __name__ == "__main__":\n    run(port=80)\n__version__ = 1\n'),
        ("a.js", 'const x = require("x");\nfunction f(n) { console.log(n + 1, "a"); }\n'),
    ],
)
def test_logging_messages_and_start_up_code_are_not_mutated(path, source):
    assert mutated(path, source) == []


def test_an_error_can_be_removed_but_its_message_is_not_changed():
    assert mutated("a.py", 'def f(n):\n    raise Refused("over " + str(n + 1))\n') == ["pass"]


def test_functions_are_named_as_callers_know_them():
    source = "const a = () => 1; exports.b = function () {}; class C { constructor() {} d() {} }"
    found = [(each.label, each.called_as) for each in parse("a.js", source).functions]
    assert found == [("a", "a"), ("b", "b"), ("C.constructor", "C"), ("C.d", "d")]


def test_comments_docstrings_and_types_are_not_a_functions_code():
    plain, typed, other = (
        parse("a.py", source).functions[0].code
        for source in (
            "def f(n):\n    return n\n",
            'def f(n: int) -> int:\n    """Doc."""\n    return n  # same\n',
            "def f(n):\n    return -n\n",
        )
    )
    assert plain == typed != other


@pytest.mark.parametrize(
    ("path", "source", "use"),
    [
        ("p/a.py", "from p.kit import old as f", ("p/kit", "old")),
        ("p/q/a.py", "from ..kit import old", ("p/kit", "old")),
        ("p/a.py", "from . import kit\nkit.old()", ("p/kit", "old")),
        ("a.py", "import p.kit\np.kit.old()", ("p/kit", "old")),
        ("a.py", "from kit import *\nold()", ("kit", "old")),
        ("p/a.ts", "import { old as f } from './kit.js';", ("p/kit", "old")),
        ("p/a.ts", "import * as k from '../kit/index';\nk.old();", ("kit", "old")),
        ("a.js", "const { old } = require('./kit');", ("kit", "old")),
        ("p/a.js", "const k = require('..');\nk.old();", ("", "old")),
        ("a.js", "export { old } from './kit';", ("kit", "old")),
    ],
)
def test_a_use_of_another_modules_name_is_found(path, source, use):
    assert use in [(each.module, each.name) for each in parse(path, source).uses]


def only_test(path, body):
    frame = {
        "py": "def helper(x):\n    assert x\n\n\ndef test_it():\n    {}\n",
        "js": "test('it', (t) => {{ {} }});",
        "ts": "test('it', (t) => {{ {} }});",
        "go": "package a\nfunc TestIt(t *testing.T) {{\n{}\n}}\n",
    }[path]
    [test] = defined_tests(parse(f"a.{path}", frame.format(body)))
    return test


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("py", "assert fee(1) == 2"),
        ("py", "with pytest.raises(TypeError):\n        fee(1) < 2"),
        ("py", "helper(fee(1))"),
        ("py", "spy.assert_called_once()"),
        ("js", "expect(fee(1)).toBe(2);"),
        ("js", "t.is(fee(1), 2);"),
        ("js", "fee(1).should.be.ok;"),
        (
            "py",
            "try:\n        fee(0)\n        assert False\n    except KeyError:\n        assert True",
        ),
        ("go", 'if Fee(1) != 2 { t.Errorf("no") }'),
        ("go", "same(t, Fee(1), 2)"),
    ],
)
def test_a_test_that_asserts(path, body):
    test = only_test(path, body)
    assert test.asserts({"fee"})
    assert test.vacuous == []


@pytest.mark.parametrize(
    ("path", "body", "vacuous"),
    [
        ("py", "expected = fee(1)", 0),
        ("py", "check_fee(1)", 0),
        ("py", "fee(1) == 2", 1),
        ("py", "fee(1)\n    assert True", 1),
        ("py", "assert fee(1) == 2 or True", 1),
        ("py", "is_right = fee(1) == 2", 1),
        ("js", "const isRight = fee(1) === 2;", 1),
        ("js", "fee(1);", 0),
        ("js", "expect(fee(1));", 1),
        ("js", "fee(1); assert.ok(true); expect(true).toBe(true); assert.equal(1, 1);", 3),
        ("js", "fee(1); t.true(true); t.is(1, 1);", 2),
        ("go", "t.Log(Fee(1))", 0),
    ],
)
def test_a_test_that_does_not(path, body, vacuous):
    test = only_test(path, body)
    assert not test.asserts({"fee", "check_fee"})
    assert len(test.vacuous) == vacuous


@pytest.mark.parametrize(
    ("path", "statement", "is_vacuous"),
    [
        ("py", "expected = 12", True),
        ("py", "expected = -1.5", True),
        ("py", "expected = {'fee': [3, 12]}", True),
        ("py", "fee(6), 12", True),
        ("py", "pair = (fee(6), 'twelve')", True),
        ("js", "const expected = { fee: 12 };", True),
        ("js", "fee(6), 12;", True),
        ("js", "void [fee(6), 12];", True),
        ("js", "fee(6) === 12;", True),
        ("js", "fee(6) > 3;", True),
        ("js", "const expected = `twelve`;", True),
        ("py", "fee(1) == 3 and not fee(6) == 3", True),
        ("py", "with patch('rate'):\n        fee(6) == 12", True),
        ("py", "try:\n        fee(6) == 12\n    finally:\n        close()", True),
        ("py", "expected = 12\n    assert fee(6), 'expected a fee'", True),
        ("py", "expected = 12\n    assert fee(6) == expected", False),
        ("py", "rate == 2 and fee(6)", False),
        ("py", "with outcome:\n        Fee(1) < 3", False),
        ("py", "spy.assert_called_once(), 'only once'", False),
        ("js", "expect(fee(6)).toBe(12), 'twelve';", False),
        ("py", "users = {'admin': make_user()}", False),
        ("py", "def compare():\n        Fee(1) < 3\n    raises(TypeError, compare)", False),
        ("js", "const compare = () => { Fee(1) < 3; }; expect(compare).toThrow();", False),
        ("py", "fee(6)", False),
        ("py", "fees[6]", False),
        ("py", "alive = [Fee(1), Fee(6)]", False),
        ("py", "held = Fee(6)\n    held = None", False),
        ("py", "rate = 2\n    assert query('fee > @rate')", False),
        ("py", "rate = 2\n    assert render(locals())", False),
        ("py", "class Flat(Fee):\n        rate = 2", False),
        ("py", "def traced():\n        line = 2", False),
        ("py", "with raises(TypeError):\n        {Fee(6): 12}", False),
        ("py", "'The fee is flat.'", False),
        ("js", "'use strict';", False),
        ("js", "const rate = 2; fee({ rate });", False),
        ("js", "assert.throws(() => { Fee(6) === 12; });", False),
        ("ts", "const accepted: Fee = { rate: 2 };", False),
        ("ts", "({ rate: 2 }) satisfies Fee;", False),
    ],
)
def test_what_is_written_to_be_judged_must_not_be_dropped(path, statement, is_vacuous):
    assert len(only_test(path, statement).vacuous) == is_vacuous


FAKE = "class Fake:\n    def get(self):\n        assert self.is_open\n"


@pytest.mark.parametrize(
    ("source", "asserts"),
    [
        (f"{FAKE}def test_a():\n    Cache().get()\n", False),
        (f"{FAKE}def test_a():\n    Fake().get()\n", True),
        (f"{FAKE}def test_a(fake):\n    fake.get()\n", True),
        (f"{FAKE}    def test_a(self):\n        self.get()\n", True),
    ],
    ids=["another class", "its class", "a fixture", "self"],
)
def test_a_method_asserts_only_for_a_test_that_can_reach_it(source, asserts):
    [test] = defined_tests(parse("test_a.py", source))
    assert test.asserts(()) == asserts


def test_helpers_that_assert_are_told_from_tests_and_other_helpers():
    source = "def same(a):\n    assert a\ndef make():\n    pass\ndef test_a():\n    assert make()\n"
    assert asserting_helpers(parse("conftest.py", source)) == {("same", "")}


def test_a_helper_inside_a_suite_asserts_for_its_tests():
    source = """describe('fee', () => {
      const costs = (n, price) => expect(fee(n)).toBe(price);
      it('is low', () => costs(1, 3));
      it('runs', () => { fee(1); });
    });"""
    assert [each.asserts({"fee"}) for each in defined_tests(parse("a.ts", source))] == [True, False]


@pytest.mark.parametrize(
    ("head", "cases", "reported"),
    [
        ("it.each([[1, 2], [3, 4]])('adds %i'", 2, "adds 3"),
        ("test.each`\na | b\n${1} | ${2}\n${3} | ${4}\n`('adds $a'", 2, "adds 1"),
        ("test.concurrent.each<Row>(ROWS)('adds [%s]'", 3, "adds [2]"),
        ("test<Ctx>('adds'", 1, "adds"),
        ("it(`adds ${n}`", 1, "adds 7"),
    ],
)
def test_a_test_is_found_however_it_is_declared(head, cases, reported):
    file = parse("a.ts", f"const ROWS = [1, 2, 3];\n{head}, (a) => {{ expect(f(a)).toBe(2) }});")
    [test], [definition] = defined_tests(file), definitions(file)
    assert definition.strictness == (cases, cases)
    assert test.is_reported_as(reported) and not test.is_reported_as("subtracts")


@pytest.mark.parametrize(
    ("path", "source", "found"),
    [
        ("a.rs", "fn a() {}\n#[tokio::test]\n// Why.\nasync fn b() {}", [range(4, 5)]),
        ("a.rs", "#[cfg(test)]\nfn helper() {}", []),
        ("A.java", "class A {\nvoid a() {}\n@Test void b() {}\n}", [range(3, 4)]),
        ("a.js", "// it('a', f)\ntest.beforeEach('a', f); /a/.test('a', 1)", []),
        ("a.py", "@pytest.fixture\ndef test_data(): ...", []),
        ("a.rb", "it 'adds' do end", None),
    ],
)
def test_where_tests_stand(path, source, found):
    assert lines_of_tests(path, source) == found


@pytest.mark.parametrize(
    ("path", "before", "after", "same"),
    [
        ("a.py", "x = f('a', 1)\n", '\ufeff"""Doc."""\r\nx = (f(\r\n"a", 1,  # So.\r\n))', True),
        ("a.py", "", "# Empty.\n", True),
        ("a.py", "if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n", False),
        ("a.py", "x = (a + b) * c", "x = a + b * c", False),
        ("a.py", "x = (1,)", "x = (1)", False),
        ("a.py", "x = '{a}'", "x = f'{a}'", False),
        ("a.py", "x = 'a b'", "x = 'a  b'", False),
        ("a.js", "f('a');", '/* So. */ f("a")', True),
        ("a.js", "f()", "'use client'; f()", False),
        ("a.go", "package a\nvar A = 1\n", "// So.\npackage a\n\nvar A = 1", True),
        ("a.rs", "fn a() {}", "/// Doc.\nfn a() {}", True),
        ("a.rs", "fn a() -> u8 { 1 }", "fn a() -> u8 { 1; }", False),
        ("A.java", "class A {}", "/** Doc. */ class A { }", True),
        ("a.rb", "a 1", "a 2", False),
    ],
)
def test_only_comments_and_layout_leave_code_the_same(path, before, after, same):
    assert same_code(path, before, after) is same


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        ("a.py", "import os\nA = _b = 1\ndef c():\n  d = 1\nclass E:\n  f = 1", "A c E"),
        ("a.py", "from b import c\n__all__ = ['c']\ndef d(): ...", "c"),
        ("a.ts", "export const a = 1, {b} = c; export {d as e}; export type F = 1", "a b e F"),
        ("a.ts", "export default function a() {}\nexport function b(c) {}", "default b"),
        ("a.js", "module.exports = {a, b: 1, c() {}}; exports.d = 1; e.f = 1", "a b c d"),
        ("a.go", "package a\nconst A, b = 1, 2\ntype C int\nfunc D() { var E int }", "A C D"),
        (
            "a.rs",
            "pub use a::{b, c as d}; pub struct E { pub f: u8, g: u8 } pub(crate) fn h() {}\n"
            "impl<T> E<T> { pub fn i() {} fn j() {} } #[cfg(test)] pub mod k { pub fn l() {} }",
            "b d E E::f E::i",
        ),
        (
            "A.java",
            "public class A { public int b, c; protected void d() {} void e() {}\n"
            "@Override public int f() {} public interface G { void h(); } public enum I { J } }\n"
            "class K { public void l() {} }",
            "A A.b A.c A.d A.G A.G.h A.I A.I.J",
        ),
    ],
)
def test_exported_names(path, source, names):
    assert exports(path, source).names == set(names.split())


def test_a_comment_is_told_from_a_string():
    assert [each.text for each in parse("a.py", "a = '# no'  # yes").comments] == [b"# yes"]


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        (
            "a.py",
            'import a.b as c, d\nfrom e import f\n"""\nimport g"""\nif h:\n  import i',
            "a.b d e",
        ),
        (
            "a.ts",
            "import a from 'a'; export * from './b'; require('c'); import('d') // from 'e'",
            "a ./b c d",
        ),
    ],
)
def test_imports(path, source, names):
    assert imports(path, source) == set(names.split())


def test_what_a_script_spells_out_is_read_and_what_it_computes_is_not():
    source = "T = ['a', b]\nsetup(extras={'test': T, 'dev': T + c}, other=dict(d=('e',)))\n"
    source += "run('f', f'{g}')"
    assert list(keyword_values(source, "extras")) == [{"test": ["a"], "dev": None}]
    assert list(keyword_values(source, "other")) == [{"d": ["e"]}]
    assert list(string_arguments(parse("a.py", source).root, "run")) == [["f"]]
