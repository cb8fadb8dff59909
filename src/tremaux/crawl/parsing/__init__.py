"""Find the links and the text in a reply. Read `reading` first."""
