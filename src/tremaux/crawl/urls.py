"""URLs, read as a browser reads them. Most functions take URLs that `join` has returned."""

import re
from urllib.parse import quote, unquote

import ada_url

WEB = ("http://", "https://")
LONGEST = 8000  # what RFC 9110 asks every server to take

# The encodings of the web that Python has under another name. The last four write URLs in UTF-8.
_CODECS = {
    "Shift_JIS": "cp932",
    "EUC-KR": "cp949",
    "Big5": "big5hkscs",
    "windows-874": "cp874",
    "ISO-8859-8-I": "iso8859-8",
    "x-mac-cyrillic": "mac-cyrillic",
    **dict.fromkeys(("UTF-16LE", "UTF-16BE", "replacement", "x-user-defined"), "utf-8"),
}


def join(base: str, link: str) -> str | None:
    """Where `link` leads from `base`, without a user name or password; None if it is malformed.

    >>> join("http://a.test/b/c", "../d%2Fe f#g")
    'http://a.test/d%2Fe%20f#g'
    """
    try:
        url: str = ada_url.join_url(base, link)
    except ValueError:
        return None
    return without_credentials(url) if "@" in url else url


def with_query_in(encoding: str, link: str) -> str:
    """`link` as it is written, but with its query escaped in the encoding of its page.

    >>> with_query_in("windows-1252", "é?q=é#é")
    'é?q=%E9#é'
    """

    def escaped(letters: re.Match[str]) -> str:
        encoded = letters[0].encode(_CODECS.get(encoding, encoding), "xmlcharrefreplace")
        return quote(encoded, safe="!$()*,/:?@[\\]^`{|}")

    rest, hash_mark, fragment = link.partition("#")
    name, question_mark, query = rest.partition("?")
    return name + question_mark + re.sub("[^\0-\x7f]+", escaped, query) + hash_mark + fragment


def without_credentials(text: str) -> str:
    return re.sub(r"^([^/?#]*//)[^/?#]*@", r"\1", text)


def host(url: str) -> str:
    """With the port, unless that is the scheme's own. Empty for a file."""
    return url.split("/", 3)[2]


def hostname(url: str) -> str:
    name = host(url)
    return name[1 : name.index("]")] if name.startswith("[") else name.partition(":")[0]


def origin(url: str) -> str:
    return url[: url.index("/", url.index("//") + 2)]


def path(url: str) -> str:
    return url[len(origin(url)) :].partition("?")[0]


def folder(url: str) -> str:
    """A URL or a path, up to its last slash."""
    return url[: url.partition("?")[0].rfind("/") + 1]


def twin(url: str) -> str | None:
    """The other usual name of a folder's own page."""
    if url.endswith("/"):
        return url + "index.html"
    return url.removesuffix("index.html") if url.endswith("/index.html") else None


def is_anchored(url: str, anchors: set[str]) -> bool:
    """Whether a browser finds the fragment of `url` in a page that has these anchors."""
    fragment = url.partition("#")[2].partition(":~:")[0]
    if fragment in anchors or fragment.lower() in ("", "top"):
        return True
    is_route = fragment.startswith(("/", "!"))  # a script reads it
    return is_route or unquote(fragment) in anchors
