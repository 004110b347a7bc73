"""What a brief's own words clearly say. It is the fallback where nobody has declared it.

Where the words leave doubt, each answer is no.
"""

import re


def _words(pattern: str) -> re.Pattern[str]:
    """Whole words only, and none that is part of a name such as `page_size` or `click.echo`."""
    return re.compile(rf"(?<![\w./-])(?:{pattern})(?![\w/(-]|\.\w)", re.IGNORECASE)


_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_UI = _words(
    r"buttons?|click(s|ed|ing)|check ?box(es)?|drop-?downs?|web ?pages?|home ?page|ui"
    r"|in (a|the) browser(?! (name|version|field|column|string))"
    r"|(users?|i|can|to|when|you|a|one|on) click|click (on|the|a|an)"
    r"|(?<!man )(?<!next )(?<!last )(?<!first )(?<!second )(?<!each )(?<!pdf )"
    r"page (shows?|displays?|says|lists|renders|loads|reloads|refresh|reload)"
    r"|on the (?!next|last|first|second|previous|man|same)(\w+ )?page|(reload|refresh)\w* the page"
    r"|the (login|sign-?up|landing|front|settings) (page|form)"
)
_SERVICE = _words(
    r"(rest(ful)?|https?|web|json|crud|graphql)[ -](api|service|server|backend|app|application|ui)"
    r"|micro-?service|web ?site|web ?app|web ?page|endpoints?|back-?end"
    r"|an? (\w+ ){0,3}(api|service|server)"
    r"|(with|and|has|serves?) an? (\w+ )?page (\w+ing|that|which|where|to|for)"
)
_NOT_SERVICE = _words(
    r"library|package|sdk|cli|command[ -]line|client|wrapper|script|plugin"
    r"|an? (\w+ ){0,2}(module|function|class)"
)
_ROUTE = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE) `?/")
_STORES = _words(r"stor(e[sd]?|ing)|sav(e[sd]?|ing)|persist\w*|database|sqlite|postgres\w*|crud")
_FORGETS = _words(
    r"in[ -]memory|ephemeral|stateless|(no|without) (persistence|persistent storage)"
    r"|(need not|needn't|not need to|n't need to|no need to|not have to) (be )?"
    r"(persist\w*|surviv\w+|keep|kept)|(not|never) (be )?persist\w*"
    r"|(lost|reset|cleared|wiped|gone) (on|after|at|when|between) (\w+ ){0,2}restarts?"
    r"|persistence is (not (needed|required)|optional|out of scope)"
)
_DENIED = re.compile(r"\b(not|never|no|instead of|rather than|replaces?)\b[^.,;\n]{0,30}$", re.I)
_HEALTH_PATH = re.compile(r"(?<![\w/.:])(/[\w-]+){0,4}/(health|healthz|health-?check)(?![\w/-])")
_VAGUE = _words(
    r"todo|tbd|tbc|wip|fixme|x{2,}|n/a|none|lorem ipsum.*|please|just|make|do|fix|improve|build"
    r"|change|update|help|it|this|that|the|an?|some|something|anything|stuff|things?|better|good"
    r"|nice|nicer|great|cool|work|me|us|i|we|want|need|to|be|is|more|app|code|acceptance|criteria"
)


def is_about_ui(text: str) -> bool:
    return bool(_UI.search(_CODE.sub(" ", text)))


def asks_for_service(text: str) -> bool:
    """Of "a client library for a REST API", what is named first is what is asked for."""
    service, other = _SERVICE.search(text) or _ROUTE.search(text), _NOT_SERVICE.search(text)
    return bool(
        service and (not other or service.end() + 1 < other.start() or _within(other, service))
    )


def asks_for_no_service(text: str) -> bool:
    return bool(_NOT_SERVICE.search(text)) and not asks_for_service(text)


def _within(word: re.Match[str], phrase: re.Match[str]) -> bool:
    """As "library" is in "a book library API"."""
    inside = phrase.start() <= word.start() and word.end() < phrase.end()
    return inside and not re.search(r"\b(for|to|of)\b", phrase[0])


def speaks_of_storing(text: str) -> bool:
    return bool(_STORES.search(text))


def lets_data_go(text: str) -> bool:
    """True for "in memory is fine", and not for "not in memory"."""
    return any(
        not _DENIED.search(text[max(0, found.start() - 50) : found.start()])
        for found in _FORGETS.finditer(text)
    )


def speaks_of_names(text: str) -> bool:
    return bool(_words("titles?|names?").search(text))


def health_path(text: str) -> str | None:
    found = _HEALTH_PATH.search(text)
    return found[0] if found else None


def says_something(text: str) -> bool:
    """False for an empty text, a placeholder, bare headings, or only "make it better"."""
    without_comments = re.sub(r"<!--.*?(-->|\Z)", " ", text, flags=re.DOTALL)
    body = re.sub(r"^#+ .*", " ", without_comments, flags=re.MULTILINE)
    return bool(re.search(r"[^\W\d_]{2}", _VAGUE.sub(" ", body)))
