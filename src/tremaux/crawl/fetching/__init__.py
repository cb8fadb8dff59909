"""Get a reply for a URL, from a server or from a folder. Read `fetcher` first."""
