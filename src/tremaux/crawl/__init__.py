"""Crawl a web site or a folder: every page once, text search, broken links.

Read `walk.py` first: it is the search. It gets replies from `fetching/`, which `parsing/` turns
into visits, and `site.py` keeps them.

A *page* is an HTML document. A *link* leads to a page or a download, and an *asset* is what a page
embeds. A *reply* is what one request brings back, and a *visit* is what is kept of it.
"""

from tremaux.support.extras import need

for _module in ("ada_url", "turbohtml"):
    need(_module, "crawl")

from tremaux.crawl.crawler import Crawl, crawl  # noqa: E402
from tremaux.crawl.page import Page  # noqa: E402
from tremaux.crawl.settings import Options, Progress  # noqa: E402
from tremaux.crawl.site import Broken, Site  # noqa: E402

__all__ = ["Broken", "Crawl", "Options", "Page", "Progress", "Site", "crawl"]
