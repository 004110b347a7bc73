from fleet.forge.job_log import failure_excerpt


def test_the_excerpt_ends_at_the_last_error_and_not_in_the_clean_up():
    lines = ["setup"] * 500 + ["\x1b[31massert 1 == 2\x1b[0m", "##[error]exit 1"] + ["clean"] * 500
    log = "".join(f"2026-01-01T00:00:00.1234567Z {line}\r\n" for line in lines).encode()
    excerpt = failure_excerpt(log[start : start + 97] for start in range(0, len(log), 97))
    assert excerpt.endswith("setup\nassert 1 == 2\n##[error]exit 1")
    assert excerpt.count("\n") == 149


def test_with_no_marked_error_it_is_the_end_of_the_log_with_long_lines_cut():
    assert failure_excerpt([b"x" * 65536] * 100 + [b"\ncaf\xe9"]) == "x" * 1000 + "\ncaf\ufffd"
